"""Damaged feeds give all that can be saved, feeds saved another way give the same, and limits hold."""
import codecs
import json
import random
import re
from xml.sax.saxutils import escape

import pytest

from parsing import atom, field_of_each, parse, refusal, repairs, rss, sample


def test_a_badly_damaged_feed_is_read_and_says_what_was_repaired():
    feed = parse(sample("damaged.rdf"))
    assert feed["title"] == "Q&A"
    assert [item["id"] for item in feed["items"]] == ["https://example.com/2", "https://example.com/1"]
    assert feed["items"][0] == {
        "id": "https://example.com/2", "url": "https://example.com/2", "title": "Café 1 < 2",
        "content_html": 'One<br>two <a href="https://example.com/three">three</a>',
        "date_published": "2024-03-05T09:00:00Z"}
    for phrase in "junk before", "1 bare ampersand;", "1 HTML entity", "undeclared prefixes", "cut short":
        assert phrase in repairs(feed)


def test_a_title_survives_damage_in_and_around_it():
    expected = {
        "<title>a&nbsp;&check; &nosuch; &#xD83C;&#xDF31;&#1;\x00\x08.</title>": "a\xa0✓ &nosuch; 🌱.",
        "<title>Vec<T> and Map<K> in <3 days</title>": "Vec<T> and Map<K> in <3 days",
        "<title>The <div> element ]]></title>": "The <div> element ]]>",
        "<title>Wrong end</titel><link>/a</link>": "Wrong end",
        "<title><![CDATA[No end</title><description><![CDATA[x]]></description>": "No end",
        "<enclosure url='/a.mp3'><title>After an open enclosure</title>": "After an open enclosure",
        "<source url='/'><title>After an open source</title>": "After an open source",
        "<link href=\"/a></link><title>After an open quote</title><a b=\"c\"/>": "After an open quote",
        "<x a='1' a='2' b c=d e=\"f \"g\"\"/><!-- a -- b --><title>After attributes</title>":
            "After attributes",
        "<description><p>a<p>b<pubDate>2024</pubDate><title>After prose</title>": "After prose",
    }
    assert field_of_each("title", list(expected)) == expected


def test_unescaped_html_keeps_its_text_however_many_tags_are_open():
    item, = parse(rss("<description>" + "<p>a<br>" * 300 + "</div></description>"))["items"]
    assert item["content_html"] == "<p>a<br></p>" * 300


@pytest.mark.parametrize("body", [
    "<rss><channel><item><guid>a</guid><item><guid>b</guid></channel></rss>",
    "<rss><channel><image><url>x</url><item><guid>a</guid></item><item><guid>b</guid></item></channel></rss>",
    rss("<guid>a</guid>") + "<?xml version='1.0'?>" + rss("<guid>b</guid>"),
    '{"title": "x", "items": [{"id": "a", "title": "raw\nline \\ud83c \\x \\u0000",},'
    ' 7, {"id" "c"}, {"id": "b"},]}',
    'Notice: x\n{"version": "https://jsonfeed.org/version/1", "items": [{"id": "a"}, {"id": "b"}, {"id": "c',
])
def test_no_entry_is_lost_to_broken_structure(body):
    feed = parse(body)
    assert [item["id"] for item in feed["items"]] == ["a", "b"]
    assert repairs(feed)


@pytest.mark.parametrize("name", ["podcast.rss", "videos.atom"])
def test_a_feed_cut_anywhere_gives_its_whole_entries_unchanged(name):
    text = sample(name)
    items = parse(text)["items"]
    for end in random.Random(1).sample(range(text.index("</title>") + 8, len(text) - 10), 10):
        whole = text.count("</item", 0, end) + text.count("</entry", 0, end)
        feed = parse(text.encode()[:len(text[:end].encode())])
        assert feed["items"] == items[:whole], text[:end]
        assert "cut short" in repairs(feed)


def random_text(chance):
    pieces = ["a", " b ", "é", "語", "🌱", "&", "<", ">", "]]>", '"', "\r\n", "&amp;", "<b>", "</b>", "-->"]
    return "".join(chance.choices(pieces, k=chance.randrange(1, 400)))


def random_entry(chance, number):
    text = random_text(chance)
    content = chance.choice([
        f"<content type='html'>{escape(text)}</content>",
        f"<content type='html'><![CDATA[{text.replace(']]>', ']]]]><![CDATA[>')}]]></content>",
        f"<content type='xhtml'><div><p title='{escape(text)}'>{escape(text)}<br/></p></div></content>"])
    return f"<id>{number}</id><title>{escape(random_text(chance))}</title><!-- <id> -->{content}"


@pytest.mark.parametrize("seed", range(3))
def test_repair_and_position_change_nothing_in_well_formed_entries(seed):
    chance = random.Random(seed)
    entries = [random_entry(chance, number) for number in range(300)]
    sound, damaged = parse(atom(*entries)), parse(atom("<title>A & B</title>", *entries))
    assert (repairs(sound), repairs(damaged)) == ("", "escaped 1 bare ampersand")
    assert len(sound["items"]) == 300
    assert damaged["items"][1:] == sound["items"]


WAYS_TO_SAVE = {
    "byte order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines first": lambda text: b"\r\n\n  " + text.encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16BE without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252 labelled Latin-1":
        lambda text: re.sub("(?i)utf-8", "ISO-8859-1", text).encode("cp1252"),
    "UTF-8 labelled Latin-1": lambda text: text.replace("UTF-8", "ISO-8859-1").encode(),
}


@pytest.mark.parametrize("name", ["podcast.rss", "notes.json", "journal.html"])
def test_a_feed_saved_another_way_gives_the_same_items(name):
    items = parse(sample(name))["items"]
    for way, save in WAYS_TO_SAVE.items():
        assert parse(save(sample(name)))["items"] == items, way


@pytest.mark.parametrize("title, codec, declared, header", [
    ("Горох и бобы", "koi8-r", "KOI8-R", "iso-8859-1"),
    ("Горох и бобы", "cp1251", "koi8-r", '"windows-1251"'),
    ("Горох и бобы", "cp1251", "windows-1251", "utf-8"),
    ("豆の話①", "cp932", "euc-jp", "Shift_JIS"),
    ("豆の話", "iso2022_jp", "ISO-2022-JP", ""),
    ("豆の話", "iso2022_jp", "ISO-2022-JP", "euc-jp"),
    ("Crème", "cp1252", "ISO-8859-1", "utf-8"),
    ("Горох", "koi8-r", "KOI8-R", "no-such-charset"),
    ("豌豆和蠶豆", "gbk", "gb2312", ""),
    ("완두콩", "euc-kr", "ks_c_5601-1987", ""),
    ("Crème – 3 €", "cp1252", "no-such-charset", ""),
])
def test_the_header_names_the_charset_unless_it_is_a_default(title, codec, declared, header):
    body = f"<?xml version='1.0' encoding='{declared}'?>{rss(f'<title>{title}</title>')}".encode(codec)
    assert parse(body, "--content-type", f"text/xml; charset={header}")["items"][0]["title"] == title


@pytest.mark.parametrize("start, header, cause", [
    ("\ufeff", "koi8-r", "its first bytes show"),
    ("", "utf-8", "the Content-Type names"),
    ("<?xml version='1.0' encoding='UTF-8'?>", "iso-8859-1", "the document declares"),
    ("<?xml version='1.0'?>", "", "XML has by default"),
])
def test_bytes_that_do_not_fit_are_replaced_and_the_cause_is_named(start, header, cause):
    body = (start + rss("<title>Süß @</title>")).encode().replace(b"@", b"caf\xe9 \xe2\x82")
    feed = parse(body, "--content-type", f"text/xml; charset={header}")
    assert feed["items"][0]["title"] == "Süß caf\ufffd \ufffd"
    assert f"replaced 2 invalid bytes (read as utf-8, which {cause})" in repairs(feed)


def test_namespaces_count_against_their_limit_only_while_they_are_in_force():
    tag = "<x " + " ".join(f"xmlns:n{number}='urn:{number}'" for number in range(100)) + ">"
    assert len(parse(rss("<guid>a</guid>" + (tag + "</x>") * 11))["items"]) == 1
    assert "1000 namespaces" in refusal(rss(tag * 11 + "</x>" * 11))


def test_internal_entities_expand_and_nothing_external_is_loaded(site, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    doctype = f"""<!DOCTYPE rss SYSTEM "{site.url('/a.dtd')}" [<!-- it's ] here -->
        <!ENTITY % more SYSTEM "{site.url('/b.dtd')}"> %more;
        <!ENTITY file SYSTEM "{secret.as_uri()}"> <!ENTITY inner "b&#233;]>"> <!ENTITY outer 'a &inner;'>]>"""
    feed = parse(doctype + rss("<title>&outer;&file;</title>"))
    assert feed["items"][0]["title"] == "a bé]>"
    assert not site.requests


LAUGHS = "".join(f'<!ENTITY e{level} "{f"&e{level - 1};" * 10}">' for level in range(1, 12))
PAST_A_LIMIT = {
    "laughs": (f'<!DOCTYPE rss [<!ENTITY e0 "">{LAUGHS}]>' + rss("<title>&e11;</title>"), "entities"),
    "recursion": ('<!DOCTYPE rss [<!ENTITY e "&e;">]>' + rss("<title>&e;</title>"), "entities"),
    "repetition": (f'<!DOCTYPE rss [<!ENTITY e "{"x" * 9999}">]>' + rss("&e;" * 9999), "entities"),
    "XML nesting": (rss("<x>" * 254 + "</x>" * 254), "nesting"),
    "JSON nesting": ('{"title": "x", "items": [{"_x": ' + "[" * 254 + "]" * 254 + "}]}", "nesting"),
    "names": (rss("".join(f"<x{number}/>" for number in range(51000))), "names"),
    "long base": (atom(f"<content type='html' xml:base='/{'x' * 8000}/'>{'&lt;a href=y>' * 5000}</content>"),
                  "expand"),
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_names_it(kind):
    body, reason = PAST_A_LIMIT[kind]
    assert reason in refusal(body)


def test_just_within_the_limits_nothing_is_lost():
    attributes = " ".join(f"a{number}=''" for number in range(20000))
    deep, crowded, large = parse(rss(
        "<title>Deep</title>" + "<x>" * 253 + "</x>" * 253,
        f"<enclosure url='/a' {attributes}/>",
        f"<description><![CDATA[{'x' * 11_000_000}]]></description>"))["items"]
    assert deep["title"] == "Deep"
    assert crowded["attachments"][0]["url"] == "https://example.com/a"
    assert len(large["content_html"]) == 11_000_000
    assert parse(json.dumps({"title": "x", "items": [{"id": 10 ** 30}]}))["items"] == [{"id": str(10 ** 30)}]
