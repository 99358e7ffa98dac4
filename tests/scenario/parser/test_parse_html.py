"""What a browser makes of sanitised HTML is harmless, and still says what the source said."""
import random
import re
from html.entities import html5

import html5lib
import pytest

from parsing import sanitised

ELEMENTS = set("""a abbr acronym address article aside audio b bdi bdo big blockquote br caption center cite
    code col colgroup data dd del details dfn div dl dt em figcaption figure footer h1 h2 h3 h4 h5 h6 header
    hgroup hr i img ins kbd li main mark menu nav ol p picture pre q rp rt ruby s samp section small source
    span strike strong sub summary sup table tbody td tfoot th thead time tr track tt u ul var video
    wbr""".split())
URL_ATTRIBUTES = {"href", "src", "cite", "poster"}
OTHER_ATTRIBUTES = set("""abbr alt colspan controls datetime default dir height hreflang kind label lang loop
    media muted open playsinline reversed rowspan scope sizes span srclang srcset start title type value
    width""".split())
MATHML = "{http://www.w3.org/1998/Math/MathML}"
MATH_ELEMENTS = {MATHML + name for name in "math mi mtext mrow mtable semantics".split()}


def test_what_is_harmless_stays_with_absolute_urls():
    expected = {
        '<A HREF=../a?b=1&copy=2 TITLE=\'"\'>x</A>':
            '<a href="https://example.com/a?b=1&amp;copy=2" title="&quot;">x</a>',
        '<img srcset="a.png 1x,//cdn.example/w_1,h_2/b.png 2x, javascript:x 3x">':
            '<img srcset="https://example.com/blog/a.png 1x, https://cdn.example/w_1,h_2/b.png 2x">',
        "<video poster=/p controls autoplay><source src=/v><track src=/t>No video</video>":
            '<video poster="https://example.com/p" controls=""><source src="https://example.com/v">'
            '<track src="https://example.com/t">No video</video>',
        "<pre><code>if (a &lt; b &amp;&amp; c > d)\n\tgo();</code></pre>":
            "<pre><code>if (a &lt; b &amp;&amp; c &gt; d)\n\tgo();</code></pre>",
        "<ul><li>a<ul><li>b</ul><li>c</ul><p>d<p>e":
            "<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul><p>d</p><p>e</p>",
        "<table><tr><td>a</div><td>b<tr><th>c</table>":
            "<table><tr><td>a</td><td>b</td></tr><tr><th>c</th></tr></table>",
        "<font color=red>a</font><o:p>b</o:p><noscript><img src=/c></noscript>":
            'ab<img src="https://example.com/c">',
        "Write to <ann@example.com> if a<b and the <title> is long":
            "Write to &lt;ann@example.com&gt; if a<b> is long</b>",
        "The <title> tag, and x<y": "The  tag, and x&lt;y",
    }
    assert sanitised(list(expected)) == expected


def test_what_could_run_or_break_out_goes():
    expected = {
        "a<script>b</script><style>c</style><iframe srcdoc=d>e</iframe><svg><text>f</text></svg>g": "ag",
        "<p onclick=a style=b id=c class=d>e": "<p>e</p>",
        "<a href=' &#1;jav&Tab;ascript&colon;a'>b</a>": "<a>b</a>",
        "<img src='data:image/svg+xml;base64,AA'><img src='data:image/png;base64,AA'>":
            '<img><img src="data:image/png;base64,AA">',
        "</div></td><td>a<!-- b --!>c<!-->d<script>e": "<div>acd</div>",
        "<form action=/a><input name=b><button formaction=/c>d</button></form><base href=/e>": "d",
    }
    assert sanitised(list(expected)) == expected


def test_mathml_cannot_smuggle_html():
    attack = "<img src=a onerror=b>"
    expected = {
        f"<math><mtext><table><mglyph><style><!--</style><img title='--&gt;{attack}'>":
            '<math><mtext></mtext></math><table><img title="--&gt;&lt;img src=a onerror=b&gt;"></table>',
        f"<form><math><mtext></form><form><mglyph><style></math>{attack}": "<math><mtext></mtext></math>",
        f"<math><annotation-xml encoding=text/html>{attack}</annotation-xml></math>": "<math></math>",
        f"<math><mi xlink:href=javascript:a><math><mi>b</mi></math>{attack}</mi></math>":
            "<math><mi>b</mi></math>",
        "<math><maction actiontype=statusline href=javascript:a>b</maction></math><mi>c</mi>":
            "<math>b</math>c",
        f"<script type=math/tex>{attack}</script>": r"\(&lt;img src=a onerror=b&gt;\)",
    }
    assert sanitised(list(expected)) == expected


def test_every_html5_entity_is_known():
    source = "|".join(f"&{name}" for name in html5)
    read = html5lib.parseFragment(sanitised([source])[source])
    assert read.text == "|".join(html5.values())


def test_text_is_kept_at_any_depth():
    source = "<div>a" * 5000
    assert re.sub("</?div>", "", sanitised([source])[source]) == "a" * 5000


def random_markup(chance):
    names = """a p b li ul table tr td caption col img video source script style svg math mtext mglyph title
        xmp textarea noscript template select option iframe form plaintext foreignObject object body math math
        mi mrow mtable malignmark maction semantics annotation-xml mml:mi embed param code""".split()
    attributes = "href src srcset poster cite title onerror style xlink:href srcdoc is action".split()
    attributes += "data data-src data-srcset encoding class type".split()
    values = ["javascript:a", " jAva\tscript:a", "&#106;avascript&colon;a", "data:text/html,a", "vbscript:a",
              "a", "text/html", "math/tex", "language-a",
              "//a/b 2x, javascript:a", "</noscript><img src=a onerror=a>", "-->", "`", "\\\\a",
              "&quot; b=&quot;"]
    loose = ["<", ">", "/", "'", '"', "=", " ", "<!--", "-->", "<![CDATA[", "]]>", "<?", "&", "&lt;", "&#0;",
             "a"]

    def attribute():
        quote = chance.choice(['"', "'", ""])
        return f"{chance.choice(' /')}{chance.choice(attributes)}={quote}{chance.choice(values)}{quote}"

    pieces = [
        lambda: f"<{chance.choice(names)}{''.join(attribute() for _ in range(chance.randrange(3)))}>",
        lambda: f"</{chance.choice(names)}>",
        lambda: chance.choice(loose)]
    return "".join(chance.choices(pieces, [3, 2, 2])[0]() for _ in range(chance.randrange(1, 25)))


@pytest.mark.parametrize("seed", range(2))
def test_an_html5_parser_finds_only_what_is_allowed(seed):
    chance = random.Random(seed)
    links = formulas = 0
    for source, html in sanitised([random_markup(chance) for _ in range(1500)]).items():
        for element in list(html5lib.parseFragment(html, namespaceHTMLElements=False).iter())[1:]:
            assert element.tag in ELEMENTS | MATH_ELEMENTS, source
            if element.tag in MATH_ELEMENTS:
                assert all(child.tag in MATH_ELEMENTS for child in element), source
                assert "href" not in element.attrib, source
                formulas += 1
            if element.tag == "code":
                assert element.attrib.pop("class", "language-a") == "language-a", source
            assert set(element.attrib) <= URL_ATTRIBUTES | OTHER_ATTRIBUTES, source
            urls = [element.get(name) for name in URL_ATTRIBUTES & set(element.attrib)]
            urls += element.get("srcset").split(", ") if "srcset" in element.attrib else []
            assert all(url.startswith("https://") for url in urls), source
            links += len(urls)
    assert links > 50 and formulas > 50
