/* Turns an HTTP response into a poll's report, or into an error that tells the user what went wrong. */
#include "poller/fetch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/spill.h"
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
        {406, " (not acceptable)"},
        {410, " (gone)"},
        {429, " (too many requests)"},
        {451, " (unavailable for legal reasons)"},
        {500, " (internal server error)"},
        {502, " (bad gateway)"},
        {503, " (service unavailable)"},
        {504, " (gateway timeout)"},
    };
    bool withheld = credentials_are_set(&fetch->feed.credentials) && !fetch_sends_credentials(fetch);
    if (status == 401 && withheld && fetch->page)
        return " (unauthorized): the feed's credentials are not sent to another origin";
    if (status == 401 && withheld)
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
    fetch->report.status = reply->status;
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

static enum fetch_result accept_not_modified(struct fetch *fetch, const struct net_reply *reply)
{
    accept_reply(fetch, reply, POLLED_NOT_MODIFIED, 0);
    if (*reply->link) {
        struct document links;
        document_read_links(&fetch->arena, fetch->chain.url, reply->link, &links);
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

/* A body that differs from the last one, while it is read. */
struct changed_body {
    struct reading reading;
    const struct net_reply *reply;
    bool cut_short; /* its compressed form was */
    uint64_t hash;
    enum fetch_result result;
};

/* The link to the next page is made canonical here, since a command may not: see url_with_ascii_host(). */
static struct feed_metadata metadata_to_store(struct fetch *fetch, const struct document *document)
{
    struct feed_metadata metadata = document->metadata;
    const char **next_url = &metadata.fields[FEED_NEXT_URL];
    struct url_address address;
    bool is_usable =
        **next_url && url_canonical(&fetch->arena, bytes_of(*next_url), &address, &(struct error){0});
    *next_url = is_usable ? address.url : "";
    return metadata_within_limits(&fetch->arena, &metadata);
}

static void note_document(struct fetch *fetch, const struct changed_body *body,
                          const struct document *document)
{
    bool cut_short = document->cut_short || body->cut_short;
    /* The browser shows no headers, so it cannot tell that a hub is gone. */
    bool has_headers = body->reply == fetch->reply;
    accept_reply(fetch, body->reply, POLLED_CHANGED, body->hash);
    note_discovery(fetch, document, has_headers && !cut_short);
    fetch->report.detail = document->repairs;
    fetch->report.document = (struct poll_document){
        .kind = document->kind,
        .metadata = metadata_to_store(fetch, document),
        .moved_to = move_target(fetch, document),
        .ttl = document->ttl,
        .parser = PARSER_VERSION,
        .cut_short = cut_short,
        .fits_any_feed = body->reading.mode == READ_AT_ONCE,
    };
    fetch->document_size = body->reading.source.body.size;
    backlog_add(&fetch->poller->backlog, fetch->document_size);
    /* Storing a small document is mostly a wait for the disk, where any kill would be likely to find it. */
    if (fetch->document_size > NET_SMALL_BODY)
        crash_watch_enter(fetch->poller->crash_watch, fetch->work);
}

/* `document` is NULL if the body is none, and the fetch's error then says why. */
static enum fetch_result judge_document(struct fetch *fetch, const struct changed_body *body,
                                        const struct document *document)
{
    const struct net_reply *reply = body->reply;
    const struct document_source *source = &body->reading.source;
    if (reply->broke_off && !is_complete(document, source->body)) {
        fetch->error = reply->error;
        return FETCH_DENIED;
    }
    bool refreshes = document && document->kind == DOCUMENT_LINK && *document->moved_to;
    if (!document || refreshes || document->kind == DOCUMENT_PAGE) {
        const char *challenge = challenge_recognise(reply->cf_mitigated, source->body);
        if (challenge)
            return refuse_challenge(fetch, reply->status, challenge);
    }
    if (refreshes)
        return follow_meta_refresh(fetch, document);
    if (fetch->discovery &&
        (document ? document->kind != DOCUMENT_FEED : fetch->error.code == ERROR_NOT_A_FEED))
        discovery_add_page(fetch->discovery, source, document ? document->kind : DOCUMENT_ANY);
    if (!document)
        return FETCH_FAILED;
    if (document->kind == DOCUMENT_LINK) {
        error_set(&fetch->error, ERROR_NOT_A_FEED, "the address serves a web page, not a feed");
        return FETCH_PAGE;
    }
    if (fetch->preview) {
        preview_add(fetch->preview, lasting_address(fetch), fetch->chain.url, document);
        return FETCH_SUCCESS;
    }
    if (fetch->page && !fetch_page_admits_document(fetch, document))
        return FETCH_FAILED;
    note_document(fetch, body, document);
    return FETCH_STORING;
}

static bool accept_document(struct reading *reading, const struct document *document,
                            const struct error *error)
{
    struct changed_body *body = CONTAINER_OF(reading, struct changed_body, reading);
    struct fetch *fetch = reading->context;
    if (!document)
        fetch->error = *error;
    body->result = judge_document(fetch, body, document);
    return body->result == FETCH_STORING;
}

/* Whether the address has led to another followed feed, which then gets the entries. */
static bool leads_to_merge(const struct fetch *fetch)
{
    struct txn *txn = store_read(fetch->poller->options.store);
    bool merges = merge_find_target(txn, &fetch->feed, &fetch->chain.taken, &(struct feed){0});
    txn_end(txn);
    return merges;
}

static enum reading_mode mode_of(const struct fetch *fetch)
{
    if (fetch->page)
        return READ_ALL;
    return fetch->preview || fetch->feed.merged_into || leads_to_merge(fetch) ? READ_AT_ONCE : READ_CHANGES;
}

static enum fetch_result read_body(struct fetch *fetch, const struct net_reply *reply,
                                   const struct decoded *decoded)
{
    /* The Link header is hashed too: it can change the hubs while the body stays the same. */
    uint64_t hash = bytes_hash(decoded->body, bytes_hash(bytes_of(reply->link), 0)) | 1;
    if (fetch_is_conditional(fetch) && hash == fetch->feed.poll.body_hash && !decoded->cut_short)
        return accept_reply(fetch, reply, POLLED_UNCHANGED, hash);

    struct changed_body body = {.reply = reply, .cut_short = decoded->cut_short, .hash = hash};
    body.reading = (struct reading){
        .store = fetch->poller->options.store,
        .feed = fetch->feed.id,
        .via = fetch->page ? VIA_IMPORT : VIA_POLL,
        .mode = mode_of(fetch),
        .source = {.body = decoded->body,
                   .url = fetch->chain.url,
                   .content_type = reply->content_type,
                   .link_header = reply->link,
                   .expected = fetch->discovery ? discovery_expected(fetch->discovery) : fetch->feed.kind,
                   .max_nesting = fetch->poller->options.max_nesting},
        .accept = accept_document,
        .commit = fetch_report_document,
        .context = fetch,
    };
    read_into_feed(&body.reading);
    return body.result;
}

static void begin_reading(struct poller *poller, uint64_t work, bool is_suspect)
{
    pthread_mutex_lock(&poller->lock);
    poller->readers++;
    pthread_mutex_unlock(&poller->lock);
    if (is_suspect)
        pthread_mutex_lock(&poller->suspects_turn);
    crash_watch_enter(poller->crash_watch, work);
}

/* The poller may be gone when this returns. */
static void end_reading(struct poller *poller, uint64_t work, bool is_suspect)
{
    crash_watch_leave(poller->crash_watch, work);
    if (is_suspect)
        pthread_mutex_unlock(&poller->suspects_turn);
    pthread_mutex_lock(&poller->lock);
    poller->readers--;
    pthread_cond_broadcast(&poller->work_ended);
    pthread_mutex_unlock(&poller->lock);
}

enum fetch_result fetch_read_response(struct fetch *fetch, const struct net_reply *reply)
{
    if (reply->status == 304 && fetch_sends_validators(fetch))
        return accept_not_modified(fetch, reply);
    if (reply->status / 100 != 2)
        return refuse_status(fetch, reply);

    /* The fetch may have ended by the time its body is read. */
    struct poller *poller = fetch->poller;
    uint64_t work = fetch->work;
    bool is_suspect = fetch->crashes > 0;
    begin_reading(poller, work, is_suspect);
    struct decoded decoded;
    enum fetch_result result = FETCH_FAILED;
    const struct spill *outer = spill_enter(reading_spill(poller->options.store, reply->body.size));
    if (decode_body(reply->body, reply->content_encoding, fetch->poller->options.max_size, &decoded,
                    &fetch->error))
        result = read_body(fetch, reply, &decoded);
    buffer_free(&decoded.storage);
    spill_leave(outer);
    end_reading(poller, work, is_suspect);
    return result;
}
