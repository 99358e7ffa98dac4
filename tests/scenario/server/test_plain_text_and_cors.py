"""What clients need of the API: plain text for a pipeline, and CORS for a page in a browser."""
import json

import pytest

from harness import fetch, program

APP = "https://app.example"


def test_content_text_has_the_paragraphs(tidings, site):
    texts = {
        "<h1>Tea &amp; cake</h1>\n<p>One <b>bold</b>\n  word.</p><p>a &lt;b&gt; c</p>":
            "Tea & cake\n\nOne bold word.\n\na <b> c",
        "lead<p>inner</p>tail": "lead\n\ninner\n\ntail",
        "<br>one<br>two<br><br><br>three<br>": "one\ntwo\n\nthree",
        "<div>one<br></div><div>two</div><div><br></div><div>three</div>": "one\ntwo\n\nthree",
        "<p>List:</p><ul><li>a<li>b</ul>end": "List:\n\na\nb\n\nend",
        "<table><tr><th>a<th>b<tr><td>1<td>2</table>": "a b\n1 2",
        "<p>Run</p><pre><code>\nif x:\n    <b>y</b> &lt; 1\n</code></pre>so": "Run\n\nif x:\n    y < 1\n\nso",
        "<a href='/'><p>linked</p><p>twice</p></a><hr>on": "linked\n\ntwice\n\non",
        "<p>10<math><msup><mi>x</mi><mn>2</mn></msup></math></p><script>no</script>": "10x^2",
        "<div>" * 300 + "<pre>deep</pre>": "deep",
    }
    source = site.feed()
    for html in texts:
        source.add_entry("with text", content=html)
    source.add_entry("without", content=None)
    tidings.subscribe(source)
    items = tidings.items(fields="content_text")
    assert [item.get("content_text") for item in items] == [*texts.values(), None]
    assert set(items[0]) == {"key", "cursor", "event", "content_text"}
    assert not any("content_text" in item for item in tidings.items() + tidings.items(fields="content_html"))

    assert tidings.get(f"/v1/items/{items[0]['key']}", fields="content_text").expect(200) == items[0]
    with tidings.open("/v1/stream", after="0", fields="content_text") as stream:
        assert json.loads(next(line for line in stream if line.startswith(b"data: {"))[6:]) == items[0]


def preflight(tidings, path, method="GET", origin=APP):
    return tidings.client(None).request("OPTIONS", path, headers={
        "Origin": origin, "Access-Control-Request-Method": method,
        "Access-Control-Request-Headers": "authorization,content-type"})


def allowed(reply):
    return reply.headers["Access-Control-Allow-Origin"]


@pytest.mark.settings(cors_origin="HTTPS://App.example:443/, capacitor://localhost")
def test_pages_of_a_named_origin_may_call_the_api(tidings, site):
    for path in "/v1/subscriptions/1", "/v1/no-such-route":
        reply = preflight(tidings, path, "PATCH")
        assert (reply.status, allowed(reply)) == (204, APP)
        assert "PATCH" in reply.headers["Access-Control-Allow-Methods"]
        assert reply.headers["Access-Control-Allow-Headers"] == "authorization,content-type"
    assert allowed(preflight(tidings, "/v1/items", origin="capacitor://localhost")) == "capacitor://localhost"

    page = {"Origin": APP}
    made = tidings.post("/v1/subscriptions", {"url": site.feed().url}, headers=page)
    assert "Location" in made.headers["Access-Control-Expose-Headers"]
    replies = [made, tidings.delete(f"/v1/subscriptions/{made.json['id']}", headers=page),
               tidings.get("/v1/items", headers=page), tidings.client(None).get("/v1/items", headers=page),
               tidings.get("/v1/nothing", headers=page)]
    assert [reply.status for reply in replies] == [201, 204, 200, 401, 404]
    for reply in replies:
        assert allowed(reply) == APP and "Origin" in reply.headers.get_all("Vary")
        assert "Access-Control-Allow-Credentials" not in reply.headers
    with tidings.open("/v1/stream", headers=page) as stream:
        assert allowed(stream) == APP

    for other in "http://app.example", "https://app.example.org", "https://app.example:8443", "null":
        refused = preflight(tidings, "/v1/items", origin=other)
        assert (refused.status, allowed(refused)) == (403, None) and "cors-origin" in refused.json["detail"]
        assert allowed(tidings.get("/v1/items", headers={"Origin": other})) is None


def test_by_default_pages_read_only_outputs_and_the_description(tidings):
    assert allowed(tidings.get("/v1/items", headers={"Origin": APP})) is None
    assert preflight(tidings, "/v1/items").status == 403
    output = tidings.post("/v1/outputs", {}).expect(201)["urls"]["json"].removeprefix(tidings.url)
    for path in output, "/v1/openapi.json":
        reply = fetch(tidings.url + path, headers={"Origin": APP})
        assert (reply.status, allowed(reply), allowed(preflight(tidings, path))) == (200, "*", "*")
        assert preflight(tidings, path, "DELETE").status == 403

    tidings.restart(cors_origin="*")
    assert allowed(preflight(tidings, "/v1/items")) == "*"
    tidings.client(None).get("/v1/items", headers={"Origin": APP}).expect(401)


@pytest.mark.parametrize("origin", ["app.example", "https://app.example/app", "https://*.example", "null"])
def test_cors_origin_takes_only_origins(tmp_path, origin):
    ran = program.run("check", "--data", tmp_path, "--cors-origin", origin)
    assert ran.returncode and "is not an origin" in ran.stdout + ran.stderr
