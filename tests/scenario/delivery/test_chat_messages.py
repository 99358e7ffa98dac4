"""What a chat's message says: placeholders, mentions, and bodies of the owner's."""
import json

import pytest

from chatting import create, every_chat, only
from harness import Response, wait_for
from harness.chats import Discord, Matrix, Mattermost, Ntfy, Slack, Teams, Telegram

TOMBSTONE = '<at:deleted-entry xmlns:at="http://purl.org/atompub/tombstones/1.0" ref="{}"/>'
EPISODE = ('<link rel="enclosure" type="image/png" href="https://example.org/5.png"/>'
           '<link rel="enclosure" type="audio/mpeg" href="https://example.org/5_a.mp3"/>')


@pytest.fixture
def custom(tidings, site, publish):
    """custom(body, escape, title, ...) gives the JSON that a service gets for such an entry."""
    def send(body, escape, title, **fields):
        tidings.post("/v1/webhooks", {"url": site.route("/service", Response(200)), "format": "custom",
                                      "body": body, "escape": escape}).expect(201)
        publish(title, **fields)
        return wait_for(lambda: site.requests_to("/service"))[0].json
    return send


@every_chat
def test_addresses_in_a_text_stay_whole(tidings, chat, publish):
    create(tidings, chat, template="{title}")
    addresses = ["https://example.org/release_notes_~1?a=1&b=_", "https://social.example/@ann/1",
                 "https://example.org/wiki/C_(language)", "ann@example.org"]
    text = "_See_ {}, ({}) and {}. Write to {}".format(*addresses)
    publish(None, summary=text)
    assert wait_for(lambda: chat.messages) == [text] and not chat.pinged
    sent = chat.requests[0].body.decode().replace("&amp;", "&")
    assert all(address in sent for address in addresses)


@only(Mattermost)
def test_markup_cannot_hide_in_an_address_or_an_entity(tidings, chat, publish):
    create(tidings, chat, template="{summary} {url}")
    publish("x", summary="https://a.example/@channel/[b](c) https://@all &#64;here x.@ann",
            link="https://a.example/a)[b](c")
    assert wait_for(lambda: chat.messages) == [
        "https://a.example/%40channel/%5Bb%5D(c) https://@all &#64;here x.@ann https://a.example/a%29[b]%28c"]
    assert not chat.pinged


@pytest.mark.parametrize("chat, mentions, pinged", [
    (Discord, "<@&12> <@!34> @here", ["@here", "12", "34"]),
    (Matrix, "@ann:example.org, @room", ["@ann:example.org", "@room"]),
    (Mattermost, "@ann", ["@ann"])], indirect=["chat"])
@pytest.mark.parametrize("field", ["template", "body"])
def test_the_owners_mentions_ping_and_a_feeds_do_not(tidings, chat, publish, mentions, pinged, field):
    text, member = mentions + " {summary}", {Discord: "content", Matrix: "body"}.get(type(chat), "text")
    create(tidings, chat, **{field: text if field == "template" else {member: text}})
    publish("x", summary="<@&12> <@56> @everyone x@everyone https://a.example/@everyone @bob:example.org")
    wait_for(lambda: chat.messages)
    assert chat.pinged == pinged


@only(Ntfy)
def test_ntfy_counts_what_web_push_makes_of_a_message(tidings, chat, publish):
    create(tidings, chat, template="{title:4000} {url}")
    [entry] = publish("<&>" * 1000, link="https://example.org/?" + "a&" * 200)
    assert wait_for(lambda: chat.messages)[0].endswith(f"… {entry.link}")


def test_an_episode_without_a_link_gives_its_audio_under_its_readers_title(tidings, site, chat):
    feed = site.feed(title="Its own")
    for subscriber, title in ("default", "Town hall"), ("ann", "Hers"), ("bob", None):
        subscribed = tidings.subscribe(feed, subscriber=subscriber, title=title)
        create(tidings, chat, **({} if subscriber == "default" else {"subscriber": subscriber}))
    feed.add_entry("Five", link=None, extra=EPISODE)
    tidings.refresh(subscribed)
    wait_for(lambda: len(chat.messages) == 3)
    assert sorted(chat.messages) == [f"{title}: Five\nhttps://example.org/5_a.mp3"
                                     for title in ("Hers", "Its own", "Town hall")]


def test_a_deletion_names_the_item(tidings, chat, publish, hub):
    [unknown] = publish("Before the webhook")
    create(tidings, chat, updates=True, template="{title} {url}")
    [known] = publish("Retracted")
    wait_for(lambda: chat.messages)
    known.feed.extra = TOMBSTONE.format(known.id) + TOMBSTONE.format(unknown.id)
    publish("Next")
    wait_for(lambda: chat.messages[1:])
    assert {f"An item was deleted: Retracted {known.link}",
            f"An item was deleted: {unknown.id}"} < set(chat.messages[1].split("\n\n"))


def test_every_placeholder(custom):
    names = "title url feed_title author summary text tags date image enclosure comments_url".split()
    extra = (EPISODE + '<author><name>Ann</name></author><category term="a"/><category term="b"/>'
             '<link rel="replies" type="text/html" href="https://example.org/5#talk"/>')
    got = custom([f"{{{name}}}" for name in [*names, "title:5", "title:9", "date:10"]], "none", 'A "é" \\ b',
                 link="https://example.org/5", summary="Short", published=10**9, extra=extra,
                 content="<h2>One</h2><p>Two<br>three</p><ul><li>a</li><li>b</li></ul><p>End</p>")
    assert got == ['A "é" \\ b', "https://example.org/5", "The Times", "Ann", "Short",
                   "One\n\nTwo\nthree\n\na\nb\n\nEnd", "a, b", "2001-09-09T01:46:40Z",
                   "https://example.org/5.png", "https://example.org/5_a.mp3", "https://example.org/5#talk",
                   'A "é…', 'A "é" \\ b', "2001-09-09"]


def test_missing_values_are_left_out_and_the_rest_of_a_body_stays(custom):
    kept = {"by": "by ", 'a "b"': [0.1, -2, True, None, {}, [], ""], "css": "p{color:red}\n"}
    body = {"first": "{author}", "a": {"b": {"url": "{image}"}}, **kept, "by": "by {author}",
            "list": [{"url": "{image}"}, "{tags}", "{title}"], "last": "{enclosure}"}
    assert custom(body, "none", '", "x": "{url}') == {**kept, "list": ['", "x": "{url}']}


@pytest.mark.parametrize("escape, text", [
    ("none", "<b> *a* \"@all\" https://a.example/_?a&b"),
    ("markdown", "\\<b> \\*a\\* \"@\u200ball\" https://a.example/_?a&b"),
    ("html", "&lt;b&gt; *a* &quot;@all&quot; https://a.example/_?a&amp;b")])
def test_custom_escapes_as_its_owner_says(custom, escape, text):
    link = "https://a.example/_?a&b"
    got = custom({"text": "{summary} {url}", "link": "{url}"}, escape, "x", summary='<b> *a* "@all"',
                 link=link)
    assert got == {"text": text, "link": link}


def test_a_feeds_lines_make_no_list_or_heading(custom):
    assert custom(["{title}", "{text}"], "markdown", "1. FC Köln won 2. leg",
                  content="<p>+ a<br>===<br>12) b<br>1.5 c</p>") == [
        "1\\. FC Köln won 2. leg", "\\+ a\n\\===\n12\\) b\n1.5 c"]


def test_shortening_counts_escapes_and_cuts_no_address(custom):
    assert custom(["{title:6}", "{title:20}"], "markdown", "a___ https://example.org/long") == [
        "a\\_\\_…", "a\\_\\_\\_…"]


@only(Discord)
def test_a_body_is_sent_for_each_item_within_the_chats_limits(tidings, chat, publish):
    embed = {"title": "{title}", "description": "{text}", "footer": {"text": "{title:4}"}}
    create(tidings, chat, body={"content": "{text}", "embeds": [embed, embed]})
    publish("a_" * 500, "short", content="<p>" + "word* " * 5000 + "</p>")
    wait_for(lambda: len(chat.messages) == 2)
    first, second = (body["embeds"][0] for body in chat.bodies)
    assert (first["title"][:3], first["footer"], second["title"]) == ("a\\_", {"text": "a_a…"}, "short")


@pytest.mark.parametrize("chat, body, sent", [
    (Slack, {"text": "{summary}"}, {"text": "&lt;b&gt;", "mrkdwn": False}),
    (Telegram, {"text": "<i>{summary}</i>", "parse_mode": "HTML"},
     {"text": "<i>&lt;b&gt;</i>", "parse_mode": "HTML", "chat_id": "-1001"}),
    (Matrix, {"body": "{summary}", "formatted_body": "{summary}"},
     {"body": "<b>", "formatted_body": "&lt;b&gt;", "msgtype": "m.text", "m.mentions": {}}),
], indirect=["chat"])
def test_a_body_keeps_what_its_chat_needs(tidings, chat, publish, body, sent):
    assert tidings.get(create(tidings, chat, body=body)).json["body"] == body
    publish("x", summary="<b>")
    assert wait_for(lambda: chat.bodies) == [sent]


@only(Teams)
def test_new_formats_leave_out_minor_edits(tidings, chat):
    for fields in {}, {"format": "mattermost"}, {"format": "custom", "escape": "none", "body": {}}:
        assert tidings.get(create(tidings, chat, **fields)).json["minor"] is False


def test_wrong_settings_are_refused_by_name(tidings, chat):
    body = {"text": "{title}"}
    for fields, named in [
            ({"template": "{Title}"}, "{Title}"), ({"template": "{title:0}"}, "{title:0}"),
            ({"template": "{title:x}"}, "{title:x}"), ({"template": "{url:20}"}, "{url:20}"),
            ({"body": {"a": [{"b": "{titel:20}"}]}}, "`body` has {titel:20}"), ({"body": "text"}, "object"),
            ({"body": body, "every": 60}, "every"), ({"body": body, "template": "x"}, "template"),
            ({"body": body, "format": "ntfy"}, "body"), ({"body": body, "format": "tidings"}, "body"),
            ({"body": body, "format": "custom"}, "escape"), ({"escape": "none", "format": "custom"}, "body"),
            ({"escape": "none"}, "escape"), ({"escape": "xml", "format": "custom", "body": body}, "markdown"),
            ({"body": {"a": "\0"}}, "control"), ({"body": {"a": "x" * 17000}}, "limit"),
            ({"body": {"a": "{text}" * 101}}, "placeholders"), ({"body": {"parse_mode": "Markdown"}}, "HTML"),
            ({"body": {"a": json.loads("[" * 40 + "]" * 40)}}, "nested"), ({"name": ""}, "name")]:
        assert named in tidings.post("/v1/webhooks", {**chat.webhook, **fields}).expect(400)["detail"], fields
    path = create(tidings, chat, body=body)
    assert "every" in tidings.patch(path, {"every": 60}).expect(400)["detail"]
    assert tidings.patch(path, {"every": 60, "body": None}).expect(200)["body"] is None
