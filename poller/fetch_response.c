/* Turns an HTTP response into a poll's report, or into an error that tells the user what went wrong. */
#include "poller/fetch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "net/decode.h"
#include "poller/challenge.h"
#include "poller/merge.h"

#include <inttypes.h>

/* What a feed's record takes from a stranger is bounded, since every poll writes it again. */
enum {
    MAX_VALIDATOR = 2048,
    MAX_HUBS = 8,
    MAX_ERROR_PAGE = 256 * 1024,
};

#define LONGEST_CACHE (365 * DAY)

static const char *status_meaning(const struct fetch *fetch, int64_t status)
{
    static const struct {
        int64_t status;
        const char *meaning;
    } meanings[] = {
        {304, " (not modified) to a request without validators"},
        {400, " (bad request)"},
        {401, " (unauthorized): it needs other credentials, which a subscription gives in `auth`"},
        {403, " (forbidden)"},
        {404, " (not found)"},
        {410, " (gone)"},
        {429, " (too many requests)"},
        {451, " (unavailable for legal reasons)"},
        {500, " (internal server error)"},
        {502, " (bad gateway)"},
        {503, " (service unavailable)"},
        {504, " (gateway timeout)"},
    };
    if (status == 401 && credentials_are_set(&fetch->feed.credentials) && !fetch_sends_credentials(fetch))
        return " (unauthorized): credentials do not follow a redirect to another origin, so subscribe to the "
               "address that it leads to";
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].status == status)
            return meanings[i].meaning;
    return status / 100 == 3 ? " without an address to go to" : "";
}

static enum fetch_result refuse_challenge(struct fetch *fetch, int64_t status, const char *challenge)
{
    const char *contact = fetch->poller->options.contact_url;
    error_set(&fetch->error, status / 100 == 2 ? ERROR_NOT_A_FEED : ERROR_FETCH_FAILED,
              "%.*s answered with %s (HTTP %" PRId64
              "), which is meant for browsers; the publisher can add a "
              "firewall rule that skips it for the feed's path, or allow this fetcher's addresses%s%s",
              BYTES_FORMAT(url_authority(fetch->chain.url)), challenge, status,
              string_is_empty(contact) ? "" : ": see ", bytes_of(contact).data);
    return FETCH_DENIED;
}

static enum fetch_result refuse_status(struct fetch *fetch, const struct net_reply *reply)
{
    struct decoded page;
    decode_body(reply->body, reply->content_encoding, MAX_ERROR_PAGE, &page, &fetch->error);
    const char *challenge = challenge_recognise(reply->cf_mitigated, page.body);
    buffer_free(&page.storage);
    if (challenge && !status_is_final(reply->status))
        return refuse_challenge(fetch, reply->status, challenge);

    struct buffer wait = {0};
    if (reply->retry_at) {
        buffer_add_string(&wait, "; it is left alone until ");
        clock_format(&wait, reply->retry_at);
    }
    error_set(&fetch->error, ERROR_FETCH_FAILED, "%.*s answered HTTP %" PRId64 "%s%s",
              BYTES_FORMAT(url_authority(fetch->chain.url)), reply->status,
              status_meaning(fetch, reply->status), buffer_string(&wait));
    buffer_free(&wait);
    return reply->status == 403 ? FETCH_DENIED : FETCH_FAILED;
}

int64_t fetch_cache_lifetime(const char *header)
{
    int64_t lifetime = -1;
    for (struct bytes rest = bytes_of(header); rest.size;) {
        struct bytes value = bytes_trim(bytes_cut(&rest, ','));
        struct bytes name = bytes_cut(&value, '=');
        uint64_t seconds;
        if (!value.size &&
            (bytes_equal_any_case(name, BYTES("no-cache")) || bytes_equal_any_case(name, BYTES("no-store"))))
            return 0;
        if (bytes_equal_any_case(name, BYTES("max-age")) && bytes_to_number(value, &seconds))
            lifetime = (int64_t)LESSER(seconds, LONGEST_CACHE / SECOND) * SECOND;
    }
    return lifetime;
}

/* Cache-Control overrides Expires. -1 if the reply has neither. */
static int64_t freshness(const struct net_reply *reply)
{
    int64_t lifetime = fetch_cache_lifetime(reply->cache_control);
    if (lifetime < 0)
        lifetime = LESSER(reply->expires_in, LONGEST_CACHE);
    return *reply->cache_control ? GREATER(lifetime, 0) : lifetime;
}

static const char *within(const char *text, size_t most)
{
    return strlen(text) <= most ? text : "";
}

static enum fetch_result accept_reply(struct fetch *fetch, const struct net_reply *reply,
                                      enum history_outcome outcome, uint64_t body_hash)
{
    fetch->report.outcome = outcome;
    fetch->report.response = (struct poll_response){
        .etag = within(reply->etag, MAX_VALIDATOR),
        .last_modified = within(reply->last_modified, MAX_VALIDATOR),
        .body_hash = body_hash,
        .cache_for = freshness(reply),
    };
    return FETCH_SUCCESS;
}

/* A reply that names no hub or topic removes the stored ones only if it is `whole`. */
static void note_discovery(struct fetch *fetch, const struct document *document, bool whole)
{
    struct poll_response *report = &fetch->report.response;
    report->has_hubs = whole || document->hub_count;
    report->hubs = document->hubs;
    for (size_t i = 0; i < document->hub_count && report->hub_count < MAX_HUBS; i++)
        if (*within(document->hubs[i], URL_MAX_SIZE))
            report->hubs[report->hub_count++] = url_with_ascii_host(&fetch->arena, document->hubs[i]);
    report->topic = within(document->self, URL_MAX_SIZE);
    if (!*report->topic && (whole || !fetch->feed.poll.last_success_at))
        report->topic = fetch->chain.url;
}

static enum fetch_result accept_not_modified(struct fetch *fetch, const struct net_reply *reply,
                                             struct arena *arena)
{
    accept_reply(fetch, reply, POLLED_NOT_MODIFIED, 0);
    if (*reply->link) {
        struct document links;
        document_read_links(arena, fetch->chain.url, reply->link, &links);
        note_discovery(fetch, &links, false);
    }
    return FETCH_SUCCESS;
}

/* The canonical address that a document says it has moved to, or "" if that is not to be followed. */
static const char *move_target(struct fetch *fetch, const struct document *document)
{
    struct url_address address;
    if (!url_is_web(bytes_of(document->moved_to)) ||
        !url_canonical(&fetch->arena, bytes_of(document->moved_to), &address, &(struct error){0}) ||
        redirect_chain_has_visited(&fetch->chain, address.url))
        return "";
    return !fetch->feed.private || url_same_origin(fetch->feed.url, address.url) ? address.url : "";
}

static enum fetch_result follow_meta_refresh(struct fetch *fetch, const struct document *document)
{
    const char *target = move_target(fetch, document);
    if (*target)
        return redirect_chain_follow(&fetch->chain, 301, -1, target, fetch->poller->options.max_redirects,
                                     &fetch->error)
                   ? FETCH_LINK
                   : FETCH_FAILED;
    error_set(&fetch->error, ERROR_NOT_A_FEED, "the address serves a web page whose meta refresh %s",
              fetch->feed.private
                  ? "goes in a loop or to another origin, where a feed with credentials does not follow"
                  : "goes in a loop or to no usable address");
    return FETCH_FAILED;
}

/* Plans what the document does to its feed, unless that is to be merged into another. */
static bool prepare_document(struct fetch *fetch, struct reading *reading, struct arena *arena)
{
    struct txn *txn = store_read(fetch->poller->options.store);
    bool merges = merge_find_target(txn, &fetch->feed, &fetch->chain.taken, &(struct feed){0});
    if (!merges)
        fetch->plan = ingest_plan_make(arena, txn, fetch->feed.id, VIA_POLL, reading, &fetch->error);
    txn_end(txn);
    if (!merges)
        return fetch->plan;
    reading->source.known = NULL;
    return !reading->document.has_skipped || reading_parse(reading, arena, &fetch->error);
}

static void note_document(struct fetch *fetch, const struct document *document, struct arena *arena)
{
    fetch->report.detail = document->repairs;
    fetch->report.document = (struct poll_document){
        .kind = document->kind,
        .metadata = metadata_within_limits(arena, &document->metadata),
        .moved_to = move_target(fetch, document),
        .ttl = document->ttl,
        .parser = PARSER_VERSION,
        .cut_short = document->cut_short,
    };
    struct poll_document *report = &fetch->report.document;
    if (fetch->plan) {
        fetch->document_arena = *arena;
        *arena = (struct arena){0};
    } else if ((report->fits_any_feed = document->entry_count + document->tombstone_count <= STEP_ENTRIES)) {
        report->ingest = ingest_prepare(arena, document);
    } else {
        report->ingest.so_far.deferred = true;
    }
}

/* The address to subscribe to: where permanent redirects have led. */
static const char *lasting_address(const struct fetch *fetch)
{
    const struct poll_redirects *taken = &fetch->chain.taken;
    if (taken->permanent_count)
        return taken->permanent[taken->permanent_count - 1];
    return *taken->link ? taken->link : fetch->feed.url;
}

/* Whether a body whose reply broke off lacks nothing all the same. `document` is NULL if it is none. */
static bool is_complete(const struct document *document, struct bytes body)
{
    if (document && document->kind == DOCUMENT_FEED)
        return !document->cut_short;
    struct bytes end = BYTES("</html>");
    body = bytes_trim(body);
    return bytes_equal_any_case(bytes_skip(body, body.size - end.size), end);
}

static enum fetch_result read_document(struct fetch *fetch, const struct net_reply *reply,
                                       const struct decoded *decoded, uint64_t hash, struct reading *reading,
                                       struct arena *arena)
{
    struct document *document = &reading->document;
    bool readable = reading_parse(reading, arena, &fetch->error);
    if (reply->broke_off && !is_complete(readable ? document : NULL, decoded->body)) {
        fetch->error = reply->error;
        return FETCH_DENIED;
    }
    bool refreshes = readable && document->kind == DOCUMENT_LINK && *document->moved_to;
    if (!readable || refreshes || document->kind == DOCUMENT_PAGE) {
        const char *challenge = challenge_recognise(reply->cf_mitigated, decoded->body);
        if (challenge)
            return refuse_challenge(fetch, reply->status, challenge);
    }
    if (refreshes)
        return follow_meta_refresh(fetch, document);
    if (fetch->discovery &&
        (readable ? document->kind != DOCUMENT_FEED : fetch->error.code == ERROR_NOT_A_FEED))
        discovery_add_page(fetch->discovery, &reading->source, readable ? document->kind : DOCUMENT_ANY);
    if (!readable)
        return FETCH_FAILED;
    if (document->kind == DOCUMENT_LINK) {
        error_set(&fetch->error, ERROR_NOT_A_FEED, "the address serves a web page, not a feed");
        return FETCH_PAGE;
    }
    if (fetch->preview) {
        preview_add(fetch->preview, lasting_address(fetch), fetch->chain.url, document);
        return FETCH_SUCCESS;
    }
    if (!prepare_document(fetch, reading, arena))
        return FETCH_FAILED;

    bool has_headers =
        reply == fetch->reply; /* the browser shows none, so it cannot tell that a hub is gone */
    document->cut_short |= decoded->cut_short;
    accept_reply(fetch, reply, POLLED_CHANGED, hash);
    note_discovery(fetch, document, has_headers && !document->cut_short);
    note_document(fetch, document, arena);
    return FETCH_SUCCESS;
}

static enum fetch_result read_body(struct fetch *fetch, const struct net_reply *reply,
                                   const struct decoded *decoded, struct arena *arena)
{
    /* The Link header is hashed too: it can change the hubs while the body stays the same. */
    uint64_t hash = bytes_hash(decoded->body, bytes_hash(bytes_of(reply->link), 0)) | 1;
    if (fetch_is_conditional(fetch) && hash == fetch->feed.poll.body_hash && !decoded->cut_short)
        return accept_reply(fetch, reply, POLLED_UNCHANGED, hash);

    struct reading reading = {
        .source = {.body = decoded->body,
                   .url = fetch->chain.url,
                   .content_type = reply->content_type,
                   .link_header = reply->link,
                   .expected = fetch->discovery ? discovery_expected(fetch->discovery) : fetch->feed.kind,
                   .max_nesting = fetch->poller->options.max_nesting}};
    if (!fetch->preview)
        reading_recall(&reading, arena, fetch->poller->options.store, fetch->feed.id);
    enum fetch_result result = read_document(fetch, reply, decoded, hash, &reading, arena);
    memo_free(&reading.memo);
    return result;
}

enum fetch_result fetch_read_response(struct fetch *fetch, const struct net_reply *reply, struct arena *arena)
{
    if (reply->status == 304 && fetch_sends_validators(fetch))
        return accept_not_modified(fetch, reply, arena);
    if (reply->status / 100 != 2)
        return refuse_status(fetch, reply);

    struct decoded decoded;
    enum fetch_result result = FETCH_FAILED;
    if (decode_body(reply->body, reply->content_encoding, fetch->poller->options.max_size, &decoded,
                    &fetch->error))
        result = read_body(fetch, reply, &decoded, arena);
    if (result == FETCH_SUCCESS && fetch->report.outcome == POLLED_CHANGED && !fetch->preview) {
        fetch->document_size = decoded.body.size;
        backlog_add(&fetch->poller->backlog, fetch->document_size);
    }
    buffer_free(&decoded.storage);
    return result;
}
