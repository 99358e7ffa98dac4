"""What classes, styles, redirectors and sizes say about an item outlives them."""
from xml.sax.saxutils import escape

from parsing import atom, field_of_each, parse, rss, sanitised

SITE = "https://example.com"


def assert_sanitised(expected):
    assert sanitised(expected) == expected


def test_an_emojis_picture_becomes_its_character():
    assert_sanitised({
        'a <img class="wp-smiley" src=/a.png alt="&#x1f389;"> b': "a 🎉 b",
        '<img src="/images/emoji.php/v9/a.png" alt="👩🏽‍🌾"><img height=16 src=/a alt="1️⃣">': "👩🏽‍🌾1️⃣",
        '<img src=/a.png alt="❤️" style="height: 1.2em">': "❤️",
        '<img src="/core/emoji/72x72/1f1e9-1f1ea.png" alt="?">': "🇩🇪",
        '<img src="/icons/emoji/unicode/2764.png" alt=":heart:">': "❤",
        '<img src="/emoji/2600.gif">': f'<img src="{SITE}/emoji/2600.gif">',
        '<img src="/emoji/1f600.png" width=1200>': f'<img src="{SITE}/emoji/1f600.png" width="1200">',
        '<img class=emoji data-src=/a.png alt=🎉><noscript><img class=emoji src=/a.png alt=🎉></noscript>': "🎉",
        '<img src=/photo.jpg alt="🎉" width=1080>': f'<img src="{SITE}/photo.jpg" alt="🎉" width="1080">',
        '<img class=emoji src=/cafe.png alt=":cat:">': f'<img src="{SITE}/cafe.png" alt=":cat:">',
    })


def test_a_recording_can_be_started():
    assert_sanitised({
        "<video autoplay loop></video>": '<video loop="" controls=""></video>',
        "<audio src=/a.mp3></audio>": f'<audio src="{SITE}/a.mp3" controls=""></audio>',
        "<video controls=controls></video>": '<video controls="controls"></video>',
    })


def test_what_is_hidden_goes():
    assert_sanitised({
        "<p hidden>a<p>b": "<p>b</p>",
        '<div style="color: red; DISPLAY : None!important; display: block"><div>a</div>b</div>c': "c",
        'a<img src=/pixel style="display:none"><iframe hidden src=/b></iframe>': "a",
        '<b style="display:none;display:inline">a</b><b hidden=until-found>b</b>': "<b>a</b><b>b</b>",
        '<b aria-hidden=true class=hidden-xs style="visibility: hidden">a</b>': "<b>a</b>",
        '<img data-src=/a.jpg style="display:none">': f'<img src="{SITE}/a.jpg">',
        '<span style="display: none;"><math><mi>x</mi></math></span><img src=/x.svg aria-hidden=true>':
            "<span><math><mi>x</mi></math></span>",
    })


def test_a_hidden_player_stays_a_link_if_it_is_all_there_is():
    hidden, shown = sanitised(["<iframe hidden src=/b></iframe>", "<iframe src=/b></iframe>"]).values()
    assert hidden == shown and f'href="{SITE}/b"' in shown


def test_what_a_style_strikes_out_stays_struck_out():
    assert_sanitised({
        '<span style="text-decoration: underline line-through red"><span>4</span></span>':
            "<s><span>4</span></s>",
        '<p style="text-decoration-line:line-through">4<p>2': "<p><s>4</s></p><p>2</p>",
        '<font style="TEXT-DECORATION:LINE-THROUGH">4</font><b class="a line-through">3</b>':
            "<s>4</s><b><s>3</s></b>",
        '<table><tr style="text-decoration:line-through"><td>4<tr><td>2':
            "<table><tr><td><s>4</s></td></tr><tr><td>2</td></tr></table>",
        '<del style="text-decoration:line-through">4</del><i style="text-decoration:none">2</i>':
            "<del>4</del><i>2</i>",
    })


def test_line_numbers_go_and_numbers_stay():
    assert_sanitised({
        '<pre><span class="linenos"> 9</span>a\n<span class=lnt><a href=#10>10</a></span>7</pre>':
            "<pre>a\n7</pre>",
        '<pre><span style="user-select:none">1</span>a<span style="user-select:none">$ </span></pre>':
            "<pre>a<span>$ </span></pre>",
        '<table><tr><td class="gutter"><pre><span>1</span><br>2</pre></td><td class=code>a</td></tr></table>':
            "<table><tr><td>a</td></tr></table>",
        '<pre class="line-numbers"><span class="line-number">x = 1</span></pre>':
            "<pre><span>x = 1</span></pre>",
        '<pre class="line-numbers">42</pre>': "<pre>42</pre>",
        '<div class="gutter">2024</div>': "<div>2024</div>",
    })


def test_a_task_list_keeps_its_boxes():
    assert_sanitised({
        "<input type=CHECKBOX checked>a <input disabled type=checkbox> b": "☑ a ☐ b",
        'a<input type=checkbox class="margin-toggle"><input type=text>b': "ab",
    })


def test_ruby_readings_stay_only_in_html():
    rubies = ["<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ",
              "<ruby><rb>東<rt>とう<rb>京<rt>きょう</ruby>へ",
              "<ruby><rb>東</rb><rb>京</rb><rtc>とうきょう</rtc></ruby>へ"]
    titles = field_of_each("title", [f"<title>{escape(each)}</title>" for each in rubies])
    assert set(titles.values()) == {"東京へ"}
    assert_sanitised({rubies[0]: rubies[0]})


def test_the_fields_of_inline_xml_stand_apart():
    expected = {
        "<alert><id>A7</id><info><event>Flood</event></info><note/><title>Go</title></alert>": "A7 Flood Go",
        "<alert><sent>Now</sent><source>NWS</source><code>1</code><area><name>Bay</name></area></alert>":
            "Now NWS 1 Bay",
        "<para>H<sub>2</sub>O is <b>w</b><i>et</i>.</para>": "H2O is wet.",
    }
    sources = {f"<content>a</content><summary type='text/xml'>{xml}</summary>": text
               for xml, text in expected.items()}
    assert field_of_each("summary", sources, atom) == sources


def test_links_lose_their_redirector_and_gain_their_scheme():
    expected = {
        "https://www.google.com/url?rct=j&url=https://a.example/b%3Fc%3D1%2520d&ct=ga":
            "https://a.example/b?c=1%20d",
        "https://www.google.co.uk/url?q=http://a.example/%22%ff": "http://a.example/%22%FF",
        "http://www.bing.com/news/apiclick.aspx?tid=1&url=https%3a%2f%2fa.example%2fb&c=2":
            "https://a.example/b",
        "example.com/a": f"{SITE}/a",
        "example.com:8080/a:b": "https://example.com:8080/a:b",
        "example.com:8080@a.example/": None,
        "WWW.example.com?p=1": "https://WWW.example.com?p=1",
        "example.com.html": f"{SITE}/blog/example.com.html",
    } | {link: link for link in ("https://www.google.com/url?url=javascript:a",
                                 "https://google.a.example/url?url=https://a.example/",
                                 "https://www.google.com/search?q=https://a.example/")}
    sources = {f"<link>{escape(link)}</link>": url for link, url in expected.items()}
    assert field_of_each("url", sources) == sources


def test_every_address_may_start_with_the_sites_host():
    [item] = parse("<rss><channel><link>http://home.example/</link><item><link>home.example/a</link>"
                   "<enclosure url='example.com/a.png'/><description>&lt;a href='home.example/b'>b&lt;/a>"
                   "</description></item></channel></rss>")["items"]
    assert item["url"] == "http://home.example/a"
    assert item["content_html"] == '<a href="http://home.example/b">b</a>'
    assert item["image"] == item["attachments"][0]["url"] == f"{SITE}/a.png"


def test_an_address_with_a_port_gains_its_scheme_and_changes_no_id():
    entry = ("<title>a</title><link>{0}:81/a</link><enclosure url='{0}:81/a.mp3'/>"
             "<description>&lt;a href='{0}:81/b'>b&lt;/a></description>")
    [item] = parse(rss(entry.format("example.com")))["items"]
    assert (item["url"], item["attachments"][0]["url"]) == (f"{SITE}:81/a", f"{SITE}:81/a.mp3")
    assert item["content_html"] == f'<a href="{SITE}:81/b">b</a>'
    [unmended] = parse(rss(entry.format("example.com")), "--url", "https://other.example/")["items"]
    assert "url" not in unmended and "attachments" not in unmended and unmended["id"] == item["id"]


def test_the_image_is_the_largest_size():
    def media(tag, name, size=""):
        return f"<media:{tag} url='{SITE}/{name}' {size}/>"
    expected = {
        media("thumbnail", "s.jpg", "width='75'") + media("thumbnail", "l.jpg", "width='640'")
        + media("thumbnail", "m.jpg", "width='240'"): "l.jpg",
        media("content", "l.jpg", "width='900' height='600'")
        + media("thumbnail", "s.jpg", "width='75' height='75'"): "l.jpg",
        media("content", "a.jpg?w=140") + media("content", "a.jpg?w=700"): "a.jpg?w=700",
        media("thumbnail", "s.jpg", "width='75'") + media("content", "a.mp4", "width='1920'"): "s.jpg",
        media("content", "lead.jpg", "width='800' height='600'")
        + media("content", "other.jpg", "width='900' height='1600'"): "lead.jpg",
    }
    assert field_of_each("image", expected) == {source: f"{SITE}/{name}" for source, name in expected.items()}


def described(name, text):
    return f"<media:content url='/{name}.png'><media:description>{text}</media:description></media:content>"


def test_each_picture_keeps_its_description():
    [item] = parse(rss("<description>Look</description><enclosure url='/b.png'/>" + described("a", "Pods")
                       + described("b", "1 &lt; 2") + "<media:content url='/c.png'/>"))["items"]
    assert [each.get("title") for each in item["attachments"]] == ["1 < 2", "Pods", None]


EPISODE = ("<podcast:season name='Spring'>1</podcast:season>"
           "<podcast:episode display='Ch. 2'>2</podcast:episode>"
           f"<podcast:transcript url='{SITE}/a.vtt' type='text/vtt' rel='captions'/>")


def test_an_episode_keeps_its_labels():
    assert parse(rss(EPISODE + "<title>a</title>"))["items"][0]["podcast"] == {
        "season": 1, "season_name": "Spring", "episode": 2, "episode_display": "Ch. 2",
        "transcripts": [{"url": f"{SITE}/a.vtt", "mime_type": "text/vtt", "rel": "captions"}]}
