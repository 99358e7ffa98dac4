"""Entries whose bytes were read before are skipped, which must never change a result.

Two servers get the same random documents. For one of them, each entry carries white space that means nothing
and never recurs, so that server can skip none. Their logs and histories must be the same.
"""
import json
import os
import random
import time
from xml.sax.saxutils import escape

import pytest

from harness import Response, run, wait_for

DAY = 86400
START = int(time.time()) // DAY * DAY - 400 * DAY
PUBLISHERS, ROUNDS = 9, 12
LARGE = " " * 17000  # only a large push is read with the feed's memo
NO_SCHEDULE = dict.fromkeys(["poll_min", "poll_max", "poll_min_few", "poll_push_fallback", "poll_quiet_month",
                             "poll_quiet_year"], "30d")
CHOICES = {
    "author": ["Ann", "Bob", None],
    "language": ["en-US", "en-GB", None],
    "base": ["https://a.example/", "https://b.example/x/", None],
    "home": ["https://site.example/", "https://other.example/"],
    "namespace": ["http://purl.org/dc/elements/1.1/", "http://example.com/other", None],
    "charset": ["utf-8", "utf-8", "windows-1252", "koi8-r"],
    "damage": [None, None, "ampersand", "cut", "comment", "wrapper", "late author"],
}


def instant(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def element(name, text):
    return "" if text is None else f"<{name}>{escape(text)}</{name}>"


class Publisher:
    def __init__(self, chance, format, url, hub):
        self.chance, self.format, self.url, self.hub = chance, format, url, hub
        self.context = {name: options[0] for name, options in CHOICES.items()}
        self.absent = chance.choice([[], [], ["id"], ["link"], ["date"], ["id", "link"]])
        self.count, self.entries, self.gone, self.tombstones = 0, [], [], []
        for _ in range(6):
            self.publish()

    def publish(self):
        self.count += 1
        number = self.count
        self.entries.insert(0, {
            "id": f"post-{number}", "title": f"Title {number}",
            "link": self.chance.choice(["https://site.example/", "/"]) + str(number),
            "date": self.chance.choice([instant(START + number * DAY), f"03/{number % 12 + 1}/2020 10:00"]),
            "text": f'<p>Café {number} <a href="more">more</a></p>', **dict.fromkeys(self.absent)})

    def change(self):
        chance, entries = self.chance, self.entries
        entry, other = chance.sample(entries, 2)
        field, setting = chance.choice(list(entry)), chance.choice(list(CHOICES))

        def drop():
            if len(entries) > 3:
                self.gone.append(entries.pop())

        def lookalike():
            self.publish()
            for name in chance.sample(list(entry), chance.randint(1, 4)):
                entries[0][name] = entry[name]

        def edit():
            self.gone.append(dict(entry))
            entry["text"] += "!"

        def sign_links():
            for each in entries[chance.randrange(4):]:
                each["link"] = each["link"] and f"{each['link'].partition('?')[0]}?s={chance.random()}"

        def set_context():
            self.context[setting] = chance.choice(CHOICES[setting])

        chance.choice([
            self.publish, drop, lookalike, lookalike, edit, sign_links, set_context, set_context, set_context,
            lambda: entry.update({field: other[field]}),
            lambda: entry.update(id=f"other-{chance.random()}"),
            lambda: entries.append(dict(chance.choice(self.gone or entries))),
            lambda: chance.shuffle(entries),
            lambda: self.tombstones.append(entry["id"] or "none"),
            self.tombstones.clear,
        ])()

    def as_json(self, entries, space):
        names = {"link": "url", "date": "date_published", "text": "content_html"}
        items = ("{" + space + json.dumps({names.get(name, name): value for name, value in entry.items()},
                                          ensure_ascii=False)[1:] for entry in entries)
        head = {"version": "https://jsonfeed.org/version/1.1", "home_page_url": self.context["home"],
                "language": self.context["language"], "author": {"name": self.context["author"]}}
        return f'{json.dumps(head)[:-1]},{LARGE}"items":[{",".join(items)}]}}'

    def as_xml(self, entries, space):
        context, atom = self.context, self.format == "atom"
        name, id, date = ("entry", "id", "published") if atom else ("item", "guid", "pubDate")
        items = [f'<{name}{space}>{element(id, entry["id"])}{element("link", entry["link"])}'
                 f'{element("title", entry["title"])}{element(date, entry["date"])}<x:subject>tag</x:subject>'
                 f'<content type="html"><![CDATA[{entry["text"]}</{name}>]]></content></{name}>'
                 for entry in entries]
        if context["damage"] == "comment":
            items[0] = f"<!--{items[0]}-->"
        if context["damage"] == "wrapper":
            items[0] = f"<wrapper>{items[0]}</wrapper>"
        if context["damage"] == "late author":
            items.insert(1, "<author><name>Cat</name></author>")
        attributes = "".join(f' {attribute}="{context[key]}"' for attribute, key in [
            ("xml:base", "base"), ("xmlns:x", "namespace")] if context[key])
        head = (f'<title>A {"&" if context["damage"] == "ampersand" else "and"} B</title>'
                f'{element("link", context["home"])}{element("language", context["language"])}'
                f'<author>{element("name", context["author"])}</author>{LARGE}')
        head += "".join(f'<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="{ref}"/>'
                        for ref in self.tombstones)
        if atom:
            return f'<feed xmlns="http://www.w3.org/2005/Atom"{attributes}>{head}{"".join(items)}</feed>'
        return f'<rss{attributes}><channel>{head}{"".join(items)}</channel></rss>'

    def document(self, entries, space, round):
        text = (self.as_json if self.format == "json" else self.as_xml)(entries, space)
        text = text[:-40] if self.context["damage"] == "cut" else text
        body = (" " * round + text).encode("utf-8" if self.context["charset"] == "utf-8" else "cp1252")
        return body, {"Content-Type": f"text/xml; charset={self.context['charset']}",
                      "Link": f'<{self.hub.url}>; rel="hub", <{self.url}>; rel="self"'}


def record(tidings, feed):
    def without(names, records):
        return [{name: value for name, value in each.items() if name not in names} for each in records]
    events = tidings.items(feed, updates=True)
    history = [(entry["outcome"], entry.get("items"), entry.get("detail")) for entry in tidings.history(feed)
               if any((entry.get("items") or {}).values())]
    return without({"cursor", "received_at", "key", "feed_id"}, events), history


@pytest.mark.parametrize("seed", os.environ.get("SKIPPING_SEEDS", "1 2").split())
def test_the_log_is_the_same_with_and_without_skipping(make_tidings, site, make_hub, seed):
    chance = random.Random(seed)
    servers = [(make_tidings(keep_days=2, **NO_SCHEDULE), make_hub())
               for _ in range(2)]
    publishers = [Publisher(chance, ["rss", "atom", "json"][number % 3], site.url(f"/{number}"), None)
                  for number in range(PUBLISHERS)]
    feeds = {}
    for round in range(ROUNDS):
        for number, publisher in enumerate(publishers):
            for _ in range(chance.randint(0, 3)):
                publisher.change()
            # A push that lacks something would prompt a poll, at a moment that differs between the servers.
            is_whole = publisher.context["damage"] not in ("cut", "comment", "wrapper")
            pushed = round > 0 and number % 2 and is_whole and chance.random() < 0.4
            entries = publisher.entries[:chance.choice([1, 99]) if pushed else 99]
            for (tidings, hub), space in zip(servers, ["", " " * (round + 1)]):
                publisher.hub = hub
                body, headers = publisher.document(entries, space, round)
                if pushed:
                    hub.push(hub.lease(publisher.url), body, headers).expect(204)
                    continue
                site.route(f"/{number}", Response(200, body, headers=headers))
                feed = feeds.get((tidings, number))
                feeds[tidings, number] = tidings.refresh(feed) if feed else tidings.wait_for_push_state(
                    tidings.subscribe(publisher.url))
        for number in range(PUBLISHERS) if round in (ROUNDS // 2, ROUNDS - 1) else ():
            skipping, reading = (record(tidings, feeds[tidings, number]) for tidings, _ in servers)
            assert skipping == reading, f"publisher {number}"
        for tidings, _ in servers if round == ROUNDS // 2 else ():
            tidings.restart(advance=3 * DAY if int(seed) % 2 else 0)
            wait_for(lambda: not int(seed) % 2 or not tidings.items())
    assert run("check", "--data", servers[0][0].data).returncode == 0
