#include "server/public/fetcher.h"

#include "base/clock.h"
#include "base/json.h"
#include "catalog/policy.h"
#include "net/client.h"
#include "server/http/request.h"
#include "storage/store.h"

#include <inttypes.h>

#define CACHE_CONTROL "public, max-age=3600"

static const char opening[] =
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>About the Tidings feed fetcher</title>\n"
    "<style>\n"
    ":root { color-scheme: light dark; font: 1rem/1.55 system-ui, sans-serif; }\n"
    "main { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; }\n"
    "h2 { margin-top: 2rem; font-size: 1.2rem; }\n"
    "pre { padding: .75rem 1rem; background: #8882; border-radius: .3rem; white-space: pre-wrap; "
    "overflow-wrap: anywhere; }\n"
    "th, td { padding: .2rem 1.5rem .2rem 0; text-align: left; vertical-align: top; }\n"
    "</style>\n</head>\n<body>\n<main>\n"
    "<h1>About the Tidings feed fetcher</h1>\n"
    "<p>This server runs Tidings, which reads RSS, Atom and JSON feeds for people who have subscribed to "
    "them. "
    "If you found it in your logs, someone here follows your feed. It fetches a feed once for all its "
    "subscribers, and it does not crawl.</p>\n"
    "<p>When a person gives it the address of a page, it looks for that page's feed, with at most ten "
    "requests: "
    "the feeds that the page links to, and failing those <code>/feed</code>, <code>/feed.xml</code>, "
    "<code>/index.xml</code>, <code>/rss.xml</code> and <code>/atom.xml</code>. It never makes this "
    "discovery by "
    "itself. A <code>&lt;link rel=\"alternate\"&gt;</code> in the page spares you the guesses.</p>\n"
    "<p>When a subscriber asks for a feed's archive, it reads the feed's older pages, by their links "
    "<code>next</code> or <code>prev-archive</code>. It asks for one page at a time and at most 1,000, and "
    "stops at a page that is missing or leads back. It never starts this by itself.</p>\n"
    "<h2>Its user agent</h2>\n";

static const char blocking[] =
    "<h2>robots.txt does not apply</h2>\n"
    "<p>Tidings does not read <code>robots.txt</code>. That file is for crawlers, and Tidings asks only for "
    "addresses that a person has given it and for their feeds with their older pages, as a browser "
    "does.</p>\n"
    "<h2>How to slow it down or block it</h2>\n"
    "<p>Answer 429 with <code>Retry-After</code> to pause all requests to your host, or 503 with "
    "<code>Retry-After</code> to pause one feed.</p>\n"
    "<p>To block it, answer its user agent with 404 or 410. Those are taken at their word, while a 403 looks "
    "like a firewall's mistake and may be tried again from another address. It goes on checking whether the "
    "feed is back, ever more rarely. With nginx:</p>\n"
    "<pre>if ($http_user_agent ~* \"^Tidings/\") {\n    return 410;\n}</pre>\n"
    "<p>The operator of this server can also block your whole domain, which ends all requests.</p>\n"
    "<h2>How to verify it</h2>\n"
    "<p>Anyone can copy a user agent, so check the address that a request came from against "
    "<a href=\".well-known/ip_list.txt\">ip_list.txt</a> or "
    "<a href=\".well-known/ip_list.json\">ip_list.json</a>.";

static const char closing[] =
    "<p>Or use DNS. Make a reverse lookup of the address, and check that the name belongs to this server's "
    "operator. Then make a forward lookup of that name, which must give the same address:</p>\n"
    "<pre>host ADDRESS\nhost NAME</pre>\n"
    "<h2>How to let it through a CDN</h2>\n"
    "<p>No feed reader can solve a challenge that is meant for browsers. In your CDN or firewall, exempt the "
    "feed's path from bot protection, which helps all your readers, or allow the addresses above. On "
    "Cloudflare that is a custom WAF rule with the action Skip, or an IP access rule with the action "
    "Allow.</p>\n"
    "<h2>How to have new items arrive at once</h2>\n"
    "<p>Name a <a href=\"https://www.w3.org/TR/websub/\">WebSub</a> hub and the feed's own address, in the "
    "feed "
    "or in <code>Link</code> headers. In RSS, write <code>atom:link</code> for <code>link</code>.</p>\n"
    "<pre>&lt;link rel=\"hub\" href=\"https://hub.example/\"/&gt;\n"
    "&lt;link rel=\"self\" href=\"https://site.example/feed.xml\"/&gt;</pre>\n"
    "<p>Then tell the hub each time that you publish. Most hubs take this:</p>\n"
    "<pre>curl -d hub.mode=publish -d hub.url=https://site.example/feed.xml https://hub.example/</pre>\n"
    "<p>The hub pushes your items to Tidings, which then polls only in case one was missed.</p>\n"
    "</main>\n</body>\n</html>\n";

static void add_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            buffer_format(out, "&#%d;", *text);
        else
            buffer_add_char(out, *text);
    }
}

static void add_user_agent(struct buffer *out, const struct fetcher_options *options)
{
    buffer_add_string(out, "<pre>" NET_PRODUCT " (");
    if (!string_is_empty(options->contact_url)) {
        buffer_add_char(out, '+');
        add_escaped(out, options->contact_url);
        buffer_add_string(out, "; ");
    }
    buffer_add_string(out,
                      "3 subscribers; feed-id=7)</pre>\n"
                      "<p>It gives the number of active subscribers that your feed has here, and an id by "
                      "which to count each feed once.</p>\n");
}

static void add_pace(struct buffer *out, const char *when, int64_t least, int64_t most)
{
    buffer_format(out, "<tr><td>%s</td><td>", when);
    clock_format_duration(out, least);
    if (most > least) {
        buffer_add_string(out, " to ");
        clock_format_duration(out, most);
    }
    buffer_add_string(out, "</td></tr>\n");
}

static void add_slow_pace(struct buffer *out, int64_t after, int64_t interval)
{
    struct buffer when = {0};
    buffer_add_string(&when, "Nothing new, or only errors, for ");
    clock_format_duration(&when, after);
    add_pace(out, buffer_string(&when), interval, 0);
    buffer_free(&when);
}

static void add_schedule(struct buffer *out, const struct poll_policy *policy,
                         const struct fetcher_options *options)
{
    buffer_add_string(out, "<h2>How often it comes</h2>\n<table>\n"
                           "<tr><th>Feed</th><th>Time between requests</th></tr>\n");
    add_pace(out, "Most feeds, by how often they publish", policy->active_min, policy->active_max);
    add_pace(out, "A subscriber has boosted it", policy->boosted, 0);
    add_pace(out, "Its WebSub hub pushes new items", policy->push_fallback, 0);
    add_slow_pace(out, policy->month, policy->month_interval);
    add_slow_pace(out, policy->year, policy->year_interval);
    buffer_format(
        out,
        "</table>\n<p>A subscriber can also ask for a refresh. A feed that nobody reads is not fetched. "
        "Requests to one host are limited to %" PRIu64 " at a time",
        options->host_connections);
    if (options->host_rate > 0)
        buffer_format(out, " and %g a second", options->host_rate);
    buffer_add_string(out,
                      ". They carry your <code>ETag</code> and <code>Last-Modified</code>, so that you can "
                      "answer 304, and accept gzip and brotli. <code>Cache-Control: max-age</code>, "
                      "<code>Expires</code> and "
                      "RSS's <code>ttl</code> slow the usual pace, within its range.</p>\n");
}

static void add_ranges(struct buffer *out, const struct cidr_list *published)
{
    for (size_t i = 0; i < published->count; i++)
        buffer_format(out, "%s\n", cidr_format(&published->ranges[i]).text);
}

void fetcher_page(struct request *request)
{
    const struct fetcher_options *options = request->app->fetcher;
    struct buffer *out = &request->out;
    buffer_add_string(out, opening);
    add_user_agent(out, options);
    struct txn *txn = store_read(request->app->store);
    add_schedule(out, &txn_policy(txn)->poll, options);
    txn_end(txn);
    buffer_add_string(out, blocking);
    if (options->published.count) {
        buffer_add_string(out, " They list:</p>\n<pre>");
        add_ranges(out, &options->published);
        buffer_add_string(out, "</pre>\n");
    } else {
        buffer_add_string(out, " This server's operator has not published any addresses yet.</p>\n");
    }
    buffer_add_string(out, closing);

    reply_header(request, "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    reply_header(request, "Cache-Control", CACHE_CONTROL);
    reply_as(request, 200, "text/html; charset=utf-8");
}

void fetcher_ip_list_text(struct request *request)
{
    add_ranges(&request->out, &request->app->fetcher->published);
    reply_header(request, "Cache-Control", CACHE_CONTROL);
    reply_as(request, 200, "text/plain; charset=utf-8");
}

void fetcher_ip_list_json(struct request *request)
{
    const struct fetcher_options *options = request->app->fetcher;
    struct buffer *out = &request->out;
    json_open_object(out, NULL);
    json_put_time(out, "creationTime", options->started_at);
    json_open_array(out, "prefixes");
    for (size_t i = 0; i < options->published.count; i++) {
        const struct cidr *range = &options->published.ranges[i];
        json_open_object(out, NULL);
        json_put_string(out, address_is_ipv4(&range->first) ? "ipv4Prefix" : "ipv6Prefix",
                        cidr_format(range).text);
        json_close_object(out);
    }
    json_close_array(out);
    json_close_object(out);
    reply_header(request, "Cache-Control", CACHE_CONTROL);
    reply_json(request, 200);
}
