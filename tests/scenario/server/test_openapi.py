"""The OpenAPI document is valid, and true to the route table and to real replies."""
import json
import re
import subprocess

import jsonschema

from harness import ROOT, Response, wait_for
from harness.routes import ROUTES

DOCUMENT = json.loads((ROOT / "server" / "api" / "openapi.json").read_text())
OPERATIONS = {f"{method.upper()} {path}": {**operation, "parameters": [*item.get("parameters", []),
                                                                       *operation.get("parameters", [])]}
              for path, item in DOCUMENT["paths"].items()
              for method, operation in item.items() if method != "parameters"}


def resolved(node):
    while "$ref" in node:
        path, node = node["$ref"], DOCUMENT
        for step in path.split("/")[1:]:
            node = node[step]
    return node


def closed(schema):
    """The schema with its references filled in, and with no room for properties that it does not name."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: closed(value) for key, value in resolved(schema).items()}
    is_record = "properties" in schema and "type" in schema
    return {"additionalProperties": False, **schema} if is_record else schema


def test_the_served_document_is_valid_openapi(tidings, node_modules, tmp_path):
    served = tidings.client(None).get("/v1/openapi.json")
    assert served.expect(200) == DOCUMENT
    (tmp_path / "openapi.json").write_bytes(served.body)
    checked = subprocess.run([node_modules / ".bin" / "validate-api", tmp_path / "openapi.json"],
                             capture_output=True, text=True)
    assert checked.returncode == 0 and json.loads(checked.stdout)["valid"], checked.stdout + checked.stderr


def test_a_generated_client_needs_only_the_required_fields(node_modules, tmp_path):
    """openapi-typescript makes a field with a `default` required, so no request's schema may have one."""
    needed = {"POST /v1/webhooks": {"url": "u"}, "POST /v1/subscriptions": {"url": "u"},
              "POST /v1/discover": {"url": "u"}, "POST /v1/tokens": {"scope": "read"},
              "POST /v1/refresh": {"urls": []}}
    lines = ['import type {operations} from "./api";',
             "type Body<O extends {requestBody?: {content: {'application/json': unknown}}}> =",
             "    NonNullable<O['requestBody']>['content']['application/json'];"]
    for name, operation in OPERATIONS.items():
        if "application/json" in resolved(operation.get("requestBody", {})).get("content", {}):
            id = operation["operationId"]
            lines.append(f"const {id}: Body<operations['{id}']> = {json.dumps(needed.get(name, {}))};")
    lines += ["const pause: Body<operations['changeWebhook']> = {paused: true};",
              "// @ts-expect-error", "const withoutUrl: Body<operations['createWebhook']> = {paused: true};",
              "// @ts-expect-error", "const misspelt: Body<operations['changeWebhook']> = {pawsed: true};"]
    (tmp_path / "client.ts").write_text("\n".join(lines))
    for tool, *arguments in (["openapi-typescript", ROOT / "server/api/openapi.json", "-o", "api.ts"],
                             ["tsc", "--noEmit", "--strict", "--skipLibCheck", "--lib", "es5", "client.ts"]):
        ran = subprocess.run([node_modules / ".bin" / tool, *arguments], cwd=tmp_path, capture_output=True,
                             text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr


def test_it_describes_the_route_table():
    described = {
        name: (operation["security"][0]["token"][0] if operation["security"] else None,
               {each["name"] for each in map(resolved, operation["parameters"]) if each["in"] == "query"})
        for name, operation in OPERATIONS.items()}
    assert described == {str(route): (route.scope, route.arguments) for route in ROUTES
                         if route.scope or route.public or route.path.startswith("/v1/")}


def field_names(schema):
    schema = resolved(schema)
    return set(schema.get("properties", {})).union(*map(field_names, schema.get("allOf", [])))


def test_every_filter_is_described_wherever_filters_are_taken():
    """The route table and the document each list the filters by hand."""
    filters = set(re.findall(r'\{"(\w+)", FILTER_TYPE_', (ROOT / "items" / "filter_table.c").read_text()))
    assert "max_age" in filters
    for name in "GET /v1/items", "GET /v1/stream":
        assert filters <= {each["name"] for each in map(resolved, OPERATIONS[name]["parameters"])}
    # An output holds only items.
    for name, absent in ("POST /v1/webhooks", set()), ("POST /v1/outputs", {"feed_events"}):
        body = resolved(OPERATIONS[name]["requestBody"])["content"]["application/json"]["schema"]
        assert filters - field_names(body) == absent


def test_it_describes_real_requests_and_replies(tidings, site, hub):
    seen = set()

    def call(name, value="", json=None, status=None, **options):
        route = next(route for route in ROUTES if str(route) == name)
        operation = OPERATIONS[name]
        reply = tidings.request(route.method, route.filled(value), json, **options)
        assert reply.status == status or (not status and reply.status < 300), reply.text
        if json and not status:
            schema = resolved(operation["requestBody"])["content"]["application/json"]["schema"]
            jsonschema.Draft202012Validator(closed(schema)).validate(json)
        described = resolved(operation["responses"].get(str(reply.status)) or
                             operation["responses"]["default" if status else str(reply.status)])
        seen.add(name)
        if not reply.body:
            return None
        schema = described["content"][reply.headers.get_content_type()].get("schema")
        if schema and "json" in reply.headers.get_content_type():
            jsonschema.Draft202012Validator(closed(schema)).validate(reply.json)
            return reply.json

    source = site.feed(hub=hub, entries=["first"])
    made = call("POST /v1/subscriptions",
                json={"url": source.url, "title": "T", "tags": ["t"], "boost": True})
    feed = made["feed"]["id"]
    call("POST /v1/subscriptions",
         json={"url": site.url("/private"), "wait": False, "auth": {"password": "p"}})
    call("POST /v1/subscriptions", json={"url": site.url("/missing")}, status=422)
    hook = call("POST /v1/webhooks", json={"url": site.route("/hook", Response(500)), "after": "0"})["id"]
    hub.publish(site.add_entry("second"))
    wait_for(lambda: site.requests_to("/hook"))
    token = call("POST /v1/tokens", json={"scope": "read", "subscriber": "bob", "name": "phone"})["id"]
    call("PUT /v1/domains/{domain}", "127.0.0.1", {"user_agent": "browser", "connections": 3, "rate": 0})
    call("PUT /v1/subscribers/{name}", "ann", {"tier": "team", "active": True})
    call("PATCH /v1/subscriptions/{id}", made["id"], {"title": None})
    call("PATCH /v1/webhooks/{id}", hook, {"after": "0"})
    call("POST /v1/tokens/{id}/rotate", token)
    call("POST /v1/feeds/{id}/refresh", feed)
    call("POST /v1/feeds/{id}/archive", feed)
    call("POST /v1/feeds/{id}/items", feed, body=source.render())
    call("POST /v1/webhooks/{id}/test", hook)
    call("POST /v1/webhooks/{id}/rotate", hook)
    call("POST /v1/preview", json={"format": "slack"})
    output = call("POST /v1/outputs", json={"title": "T", "tag": ["t"]})
    call("GET /outputs/{name}", output["urls"]["json"].rpartition("/")[2])
    call("POST /hub", status=400)
    call("POST /v1/refresh", json={"urls": [source.url]})
    call("POST /v1/discover", json={"url": source.url})
    call("POST /v1/opml", body=b'<opml><body><outline text="no feed"/></body></opml>')
    call("GET /websub/{token}", "unknown", status=404)
    call("POST /websub/{token}", "unknown", status=410)

    values = {"subscriptions": made["id"], "feeds": feed, "webhooks": hook,
              "items": tidings.items()[0]["key"],
              "outputs": output["id"], "tokens": token,
              "subscribers": "ann", "domains": "127.0.0.1"}
    call("GET /v1/items", after="0", feed_events=True)
    call("DELETE /v1/feeds/{id}", tidings.subscribe(site.feed())["id"])
    for method in "GET", "PATCH", "DELETE":
        for name in sorted(OPERATIONS.keys() - seen - {"GET /v1/stream"}):
            if name.startswith(method):
                call(name, values[name.split("/")[2]] if "{" in name else "")
    assert OPERATIONS.keys() - seen == {"GET /v1/stream"}
    with tidings.open("/v1/stream") as stream:
        described = OPERATIONS["GET /v1/stream"]["responses"]["200"]["content"]
        assert stream.headers.get_content_type() in described
