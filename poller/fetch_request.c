/* Builds a poll's HTTP request: its validators, credentials and User-Agent. */
#include "poller/fetch.h"

#include "base/url/url.h"
#include "net/decode.h"

#include <inttypes.h>

/* Only after a 406: some servers send a page in place of the feed if text/html is named at all. */
#define ACCEPT_HTML ", text/html;q=0.6"
#define ACCEPT_HEADER                                                                                        \
    "Accept: application/atom+xml, application/rss+xml, application/feed+json, application/rdf+xml;q=0.9, "  \
    "application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.8, */*;q=0.5"

enum {
    OWN_HEADERS = 5,
};

struct header_list {
    const char **lines;
    size_t count;
};

bool fetch_is_conditional(const struct fetch *fetch)
{
    return !fetch->unconditional && string_equal(fetch->chain.url, redirect_chain_last_target(&fetch->feed));
}

bool fetch_sends_validators(const struct fetch *fetch)
{
    return fetch_is_conditional(fetch) && (*fetch->feed.poll.etag || *fetch->feed.poll.last_modified);
}

bool fetch_sends_credentials(const struct fetch *fetch)
{
    return credentials_are_set(&fetch->feed.credentials) &&
           url_same_origin(fetch->chain.url, fetch->feed.url);
}

/* The first header of a name stands, so a subscriber's own replace ours. */
static void add_header(struct header_list *list, const char *line)
{
    struct bytes name = {line, strcspn(line, ":") + 1};
    for (size_t i = 0; i < list->count; i++)
        if (bytes_start_with_any_case(bytes_of(list->lines[i]), name))
            return;
    list->lines[list->count++] = line;
}

static const char *user_agent_header(struct fetch *fetch)
{
    const struct poller_options *options = &fetch->poller->options;
    if (fetch->browser_agent)
        return arena_format(&fetch->arena, "User-Agent: %s", options->browser_agent);
    const char *contact = string_is_empty(options->contact_url)
                              ? ""
                              : arena_format(&fetch->arena, "+%s; ", options->contact_url);
    /* Publishers' statistics look for this very word, so one reader is "1 subscribers". */
    return arena_format(&fetch->arena,
                        "User-Agent: " NET_PRODUCT " (%s%" PRIu64 " subscribers; feed-id=%" PRIu64 ")",
                        contact, fetch->feed.readers.active, fetch->feed.id);
}

void fetch_build_request(struct fetch *fetch)
{
    const struct feed *feed = &fetch->feed;
    struct credentials credentials =
        fetch_sends_credentials(fetch) ? feed->credentials : (struct credentials){0};
    struct header_list headers = {
        ARENA_NEW(&fetch->arena, const char *, OWN_HEADERS + credentials.header_count), 0};
    for (size_t i = 0; i < credentials.header_count; i++)
        add_header(&headers, credentials.headers[i]);
    if (!fetch->preview || fetch->browser_agent) /* a preview has no subscribers or id to tell of */
        add_header(&headers, user_agent_header(fetch));
    add_header(&headers, fetch->report.accepts_html ? ACCEPT_HEADER ACCEPT_HTML : ACCEPT_HEADER);
    add_header(&headers, DECODE_ACCEPT_HEADER);
    if (fetch_is_conditional(fetch) && *feed->poll.etag)
        add_header(&headers, arena_format(&fetch->arena, "If-None-Match: %s", feed->poll.etag));
    if (fetch_is_conditional(fetch) && *feed->poll.last_modified)
        add_header(&headers, arena_format(&fetch->arena, "If-Modified-Since: %s", feed->poll.last_modified));

    fetch->request = (struct net_request){
        .purpose = NET_POLL,
        .url = fetch->chain.url,
        .headers = headers.lines,
        .header_count = headers.count,
        .username = credentials.username,
        .password = credentials.password,
        .digest = fetch->report.digest,
        /* Cookies ignore ports and schemes, and one that credentials have earned is as good as they are. */
        .cookies = !feed->private || url_same_origin(fetch->chain.url, feed->url) ? fetch->cookies : NULL,
        .max_size = fetch->poller->options.max_size,
        .egress = fetch->egress,
        .urgent = !fetch->page && feed_is_asked_for(feed),
        .slow = fetch->page || feed->poll.slow,
        .own_account = feed->private,
    };
}
