"""An item reads as its author meant, in the forms that publishers really use."""
from xml.sax.saxutils import escape

import pytest

from parsing import atom, field_of_each, parse, rss, sanitised

PLAYER = "https://video.example/embed/1"
LINK = f'<a href="{PLAYER}">{PLAYER}</a>'
PICTURE = '<img src="https://example.com/a.jpg">'
CUBE = "<math><msup><mn>10</mn><mn>3</mn></msup></math>"
KATEX = ('<span class="katex"><span class="katex-mathml"><math xmlns="http://www.w3.org/1998/Math/MathML">'
         '<semantics><msup><mn>10</mn><mn>3</mn></msup><annotation encoding="application/x-tex">10^3'
         '</annotation></semantics></math></span><span class="katex-html" aria-hidden="true"><span>10</span>'
         '<span>3</span></span></span>')
AVATAR = ("<media:content url='https://0.gravatar.com/avatar/01ab?s=96' medium='image'>"
          "<media:title>ann</media:title></media:content>")


def descriptions(texts, field="content_html", beside=""):
    sources = [f"<description>{escape(text)}</description>{beside}" for text in texts]
    return dict(zip(texts, field_of_each(field, sources).values()))


def test_a_player_becomes_one_link():
    expected = {
        '<iframe src="//video.example/embed/1" allowfullscreen></iframe>': LINK,
        f'<figure><iframe title="Q&amp;A <1>" src="{PLAYER}"></iframe></figure>':
            f'<figure><a href="{PLAYER}">Q&amp;A &lt;1&gt;</a></figure>',
        f'See<iframe src="{PLAYER}">No frames</iframe>here': f"See {LINK} here",
        f'<iframe src=about:blank data-lazy-src="{PLAYER}"></iframe>'
        f'<noscript><iframe src="{PLAYER}"></iframe></noscript>': LINK,
        f'<iframe src=""><a href="{PLAYER}">Gist</a></iframe>': LINK,
        f'<object><param name=wmode value=a><param name=movie value="{PLAYER}"><embed src="{PLAYER}&b">'
        f'</object><embed src="{PLAYER}">': f"{LINK} {LINK}",
        f'<a href="/b"><iframe src="{PLAYER}"></iframe></a>': f'<a href="https://example.com/b">{PLAYER}</a>',
        "<lite-youtube videoid=b3 title=B></lite-youtube>":
            '<a href="https://www.youtube.com/embed/b3">B</a>',
        f'a<iframe src="{PLAYER}" width=0 height=0></iframe><iframe src="{PLAYER}" style="display: none">'
        '</iframe><iframe src="javascript:b"></iframe><object data="data:text/html,c"></object>': "a",
    }
    assert sanitised(list(expected)) == expected


def test_a_lazy_image_gets_its_real_address_once():
    expected = {
        '<img src="/wait.gif" data-src="/a.jpg">': PICTURE,
        '<img data-original="/a.jpg">': PICTURE,
        '<img src="data:image/gif;base64,AA" srcset="data:image/gif;base64,AA" data-lazy-src="/a.jpg">':
            PICTURE,
        '<img src="/wait.gif" srcset="/wait.gif" data-src="/a.jpg"><noscript><img src="/a.jpg"></noscript>':
            PICTURE,
        '<noscript><img src="/a.jpg"></noscript><img data-src="/a.jpg">': PICTURE,
        '<img src="/a.jpg" data-lazy="true" data-orig-file="/b.jpg"><img src="/a.jpg">': PICTURE * 2,
        '<img src="/wait.gif" data-srcset="/a.jpg 1x">':
            '<img src="https://example.com/a.jpg" srcset="https://example.com/a.jpg 1x">',
        '<video data-src="/a.mp4"></video>': '<video src="https://example.com/a.mp4" controls=""></video>',
        '<img data-src="javascript:a.b">': "<img>",
    }
    assert sanitised(list(expected)) == expected


def test_a_formula_shows_once():
    tex = '<script type="math/tex">a<b</script>'
    expected = {
        CUBE: CUBE,
        CUBE.replace("<m", "<mml:m").replace("</m", "</mml:m"): CUBE,
        '<math display="block" href="/a"><mspace width="1em"/><mi mathvariant="bold">x</mi></math>':
            '<math display="block"><mspace width="1em"></mspace><mi mathvariant="bold">x</mi></math>',
        KATEX: "<span><span><math><semantics><msup><mn>10</mn><mn>3</mn></msup>"
               "</semantics></math></span></span>",
        '<span class="katex-html" aria-hidden="true">x</span>': "<span>x</span>",
        f'{CUBE}<img class="mwe-math-fallback-image-inline" aria-hidden="true" src="/a.svg">': CUBE,
        f'<mjx-container><mjx-math aria-hidden="true">103</mjx-math><mjx-assistive-mml>{CUBE}'
        "</mjx-assistive-mml></mjx-container>": CUBE,
        f"{tex} {tex}<noscript>a</noscript>": r"\(a&lt;b\) \(a&lt;b\)",
        f'<span class="MathJax_Preview">a</span><span class="MathJax"><nobr>a</nobr>{CUBE}</span>{tex}':
            r"\(a&lt;b\)",
        '<script type="math/tex; mode=display">% <![CDATA[\na & b %]]></script>': r"\[a &amp; b\]",
        "<p>For $n<k$ and $k>2$</p>": "<p>For $n&lt;k$ and $k&gt;2$</p>",
        "<math><mi>x<p>Next</p>": "<math><mi>x</mi></math><p>Next</p>",
    }
    assert sanitised(list(expected)) == expected


def test_a_formula_in_plain_text_keeps_its_meaning():
    expected = {
        KATEX: "10^3",
        "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></mfrac></math>": "(a+b)/2",
    }
    assert descriptions(list(expected), "summary", "<content>Text</content>") == expected
    assert parse(rss(f"<title>{escape(CUBE)} beans</title>"))["items"][0]["title"] == "10^3 beans"


def test_code_keeps_only_its_language():
    source = '<pre class="dark"><code class="hljs language-c++">a</code></pre><p class="language-c">'
    assert sanitised([source])[source] == '<pre><code class="language-c++">a</code></pre><p></p>'


def test_a_description_without_tags_is_plain_text():
    expected = {
        "One\n\nTwo &amp; &#8216;three&#8217;": "One<br>\n<br>\nTwo &amp; ‘three’",
        "<![CDATA[One\nTwo]]>": "One<br>\nTwo",
        "if a<b and c>d, or a<b and x=1": "if a&lt;b and c&gt;d, or a&lt;b and x=1",
        "Vec<U>, List<Object>, <stdio.h> and <name>":
            "Vec&lt;U&gt;, List&lt;Object&gt;, &lt;stdio.h&gt; and &lt;name&gt;",
        "<untitled>": "&lt;untitled&gt;",
        "One<br>\nTwo\nThree": "One<br>\nTwo\nThree",
        "One<P>Two": "One<p>Two</p>",
        "One\n<a href=/a>Two": 'One\n<a href="https://example.com/a">Two</a>',
        "One<!-- more -->": "One",
    }
    assert descriptions(list(expected)) == expected


def test_html_that_is_escaped_twice_is_html_but_a_sentence_about_it_is_not():
    posts = ["<p>One &amp; <b>two</b></p> Three", "One<br>Two", PICTURE + " One",
             'One. <a href="https://example.com/">More</a>']
    assert list(descriptions([escape(post) for post in posts]).values()) == posts
    sentences = [escape(text) for text in ["Write <b>x</b> for bold", "<div> is a block", "End it with <br>"]]
    assert list(descriptions(sentences).values()) == sentences
    unsafe = escape("<p onclick=a>b</p><script>c</script>")
    assert descriptions([unsafe]) == {unsafe: "<p>b</p>"}


@pytest.mark.parametrize("link, base, expected", [
    ("https://example.com/post/", "", "https://example.com/post/"),
    ("https://www.home.example/post/", "", "https://www.home.example/post/"),
    ("https://elsewhere.example/post/", "", "https://example.com/blog/feed"),
    ("https://example.com/post/", "xml:base='/base/'", "https://example.com/base/"),
])
def test_a_footnote_leads_to_its_post(link, base, expected):
    feed = rss(f"<description {base}>&lt;a href='#1'>1&lt;/a></description><link>{link}</link>")
    feed = feed.replace("<item>", "<link>https://home.example/</link><item>")
    assert parse(feed)["items"][0]["content_html"] == f'<a href="{expected}#1">1</a>'


def test_an_avatar_is_not_the_picture_or_title_of_a_post():
    picture = "<media:content url='/films/avatar/poster.jpg'/>"
    thumbnail = "<media:thumbnail url='https://avatars.githubusercontent.com/u/1?s=30'/>"
    alone, with_picture = parse(rss(f"<guid>1</guid>{AVATAR}{thumbnail}",
                                    f"<guid>2</guid>{AVATAR}{picture}"))["items"]
    assert alone == {"id": "1"}
    assert with_picture["image"] == "https://example.com/films/avatar/poster.jpg"
    assert len(with_picture["attachments"]) == 1 and "title" not in with_picture


def test_an_atom_id_is_the_link_only_if_there_is_no_other():
    feed = atom("<id>https://example.com/1</id>", "<id>https://example.com/2</id><link href='/two'/>",
                "<id>tag:example.com,2024:3</id>")
    assert [item.get("url") for item in parse(feed)["items"]] == [
        "https://example.com/1", "https://example.com/two", None]


def test_a_json_title_loses_its_references_but_not_its_brackets():
    feed = parse(
        '{"version": "1", "title": "A &amp; B", "items": [{"id": "1", "title": "<b>R&D&#8217;s</b>"}]}')
    assert (feed["title"], feed["items"][0]["title"]) == ("A & B", "<b>R&D’s</b>")


def test_an_implausible_date_yields_to_a_good_one():
    good = "2026-01-27T11:32:06Z"
    expected = {f"<published>{bad}T00:00:00Z</published><updated>{good}</updated>": good
                for bad in ["1404-11-07", "2569-01-27", "1970-01-01", "1899-12-30"]}
    expected[f"<pubDate>1404-11-07</pubDate><dc:date>{good}</dc:date>"] = good
    expected[f"<published>1912-04-15</published><updated>{good}</updated>"] = "1912-04-15T00:00:00Z"
    expected["<published>1666-09-02</published>"] = "1666-09-02T00:00:00Z"
    assert field_of_each("date_published", list(expected), atom) == expected
    [item] = parse(atom(f"<published>{good}</published><updated>9999-12-31</updated>"))["items"]
    assert "date_modified" not in item


@pytest.mark.parametrize("about, zone, expected", [
    ("<language>en-IN</language>", "IST", "13:00"), ("<language>hi</language>", "IST", "13:00"),
    ("<link>https://news.example.in/</link>", "IST", "13:00"), ("<language>en-ie</language>", "IST", "17:30"),
    ("<language>he</language>", "IST", "16:30"), ("<language>zh-cn</language>", "CST", "10:30"),
    ("<language>en-in</language>", "+0000 IST", "18:30"), ("<language>en</language>", "IST", ""),
])
def test_a_zone_with_several_meanings_is_that_of_the_feeds_country(about, zone, expected):
    feed = rss(f"<guid>1</guid><pubDate>28 Mar 2020 18:30:00 {zone}</pubDate>")
    feed = feed.replace("<item>", about + "<item>")
    assert parse(feed)["items"][0].get("date_published", "")[11:16] == expected


def test_a_better_reading_changes_no_derived_id():
    """These are the ids that parser 1 gave."""
    feed = rss("<link>http://proxy.example/1</link>"
               "<feedburner:origLink>https://example.com/1</feedburner:origLink>",
               f"<description>Beans</description>{AVATAR}",
               "<title>Peas</title><pubDate>28 Mar 2020 18:30:00 IST</pubDate>",
               "<title>Kale</title><pubDate>1404-11-07</pubDate><updated>2026-01-27</updated>",
               f"<pubDate>2026-01-27</pubDate><description>&lt;embed src='{PLAYER}'></description>")
    items = parse(feed.replace("<item>", "<language>en-in</language><item>", 1))["items"]
    assert (items[0]["url"], items[4]["content_html"]) == ("https://example.com/1", LINK)
    assert [item["id"] for item in items] == [
        "derived-11b975287c49aa2f", "derived-685c5f76d9c24995", "derived-154a3556250cef72",
        "derived-9a82bcd22afb04c5", "derived-54553c2b2930d579"]
