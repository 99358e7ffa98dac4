#include "subscriber/push.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/spill.h"
#include "catalog/feeds.h"
#include "net/decode.h"
#include "subscriber/commands.h"
#include "subscriber/internal.h"
#include "subscriber/lease_store.h"
#include "subscriber/signature.h"

enum {
    /* Up to here, reading a body takes little longer than handing it to another thread and back. */
    SMALL_BODY = 16 * 1024,
};

static bool find_lease(struct txn *txn, struct bytes token, struct lease *lease, struct error *error)
{
    if (leases_find(txn, token, lease) && !lease_is_given_up(lease))
        return true;
    /* A 410 makes the hub drop the subscription, so damage must not pass for it. */
    return txn_is_sound(txn, error) && error_set(error, ERROR_GONE, "there is no such subscription");
}

bool push_is_wanted(const struct websub *websub, struct bytes token, struct error *error)
{
    struct lease lease;
    struct txn *txn = store_read(websub->options.store);
    bool wanted = find_lease(txn, token, &lease, error);
    txn_end(txn);
    return wanted;
}

static bool look_up(struct txn *txn, struct push *push, struct error *error)
{
    struct lease lease;
    struct feed feed;
    if (!find_lease(txn, push->token, &lease, error))
        return false;
    if (!feeds_get(txn, lease.feed, &feed))
        return error_set(error, ERROR_UNAVAILABLE, "the subscription's feed cannot be read");
    push->lease = lease.id;
    push->feed = feed.id;
    push->secret = lease.without_secret ? NULL : arena_string(push->arena, bytes_of(lease.secret));
    push->is_exposed = lease_is_exposed(&lease, &feed);
    /* With the base URL that a poll would use, an entry gets the same links and id whether pushed or polled.
     */
    push->feed_url = arena_string(push->arena, bytes_of(feed_fetch_url(&feed, clock_now())));
    push->feed_kind = feed.kind == DOCUMENT_ANY ? DOCUMENT_FEED : feed.kind;
    return true;
}

static void recorded(void *context, const struct outcome *outcome)
{
    struct push *push = context;
    if (!outcome->error.code && outcome->number == PUSH_OUTDATED && !push->is_outdated) {
        push->is_outdated = true;
        pool_submit(push->websub->options.pool, POOL_URGENT, &push->job);
    } else if (push->refusal && outcome->error.code != ERROR_GONE) {
        struct error refusal;
        error_set(&refusal, push->refusal, "%s", push->why_refused);
        push->done(push, &refusal);
    } else {
        push->done(push, outcome->error.code ? &outcome->error : NULL);
    }
}

/* The push may be gone when this returns. */
static void record(struct push *push, enum history_outcome outcome, const char *detail, struct ingest ingest)
{
    struct push_command command = {push->lease, outcome, detail, ingest};
    STORE_SUBMIT_FOR(push->websub->options.store, push->owner, push, &command, recorded, push);
}

static void record_last_step(void *context, const struct ingest *last, const struct error *error)
{
    struct push *push = context;
    if (last)
        record(push, push->outcome, push->repairs, *last);
    else
        push->done(push, error);
}

static void record_without_items(struct push *push, enum history_outcome outcome, const char *why)
{
    record(push, outcome, why, (struct ingest){0});
}

static void refuse(struct push *push, enum error_code code, const char *why)
{
    push->refusal = code;
    push->why_refused = why;
    record_without_items(push, code == ERROR_TOO_LARGE ? PUSHED_TOO_LARGE : PUSHED_BAD_SIGNATURE, why);
}

static void refuse_size(struct push *push)
{
    refuse(push, ERROR_TOO_LARGE,
           arena_format(push->arena, "the push is larger than the limit of %zu bytes (--max-push-size)",
                        push->websub->options.push_limit));
}

static enum history_outcome outcome_of(const struct document *document)
{
    if (!document->entry_count && !document->tombstone_count)
        return PUSHED_EMPTY;
    for (size_t i = 0; i < document->entry_count; i++)
        if (!document->entries[i].sizes[ENTRY_CONTENT_HTML])
            return PUSHED_THIN;
    return document->cut_short ? PUSHED_THIN : PUSHED_STORED;
}

static bool accept_document(struct reading *reading, const struct document *document,
                            const struct error *error)
{
    struct push *push = reading->context;
    if (document) {
        push->outcome = outcome_of(document);
        push->repairs = document->repairs;
    } else if (error->code == ERROR_TOO_LARGE) {
        refuse(push, error->code, arena_string(push->arena, bytes_of(error->detail)));
    } else {
        record_without_items(push, PUSHED_UNREADABLE, error->detail);
    }
    return document;
}

static void read_body(struct push *push, struct bytes body)
{
    if (!bytes_trim(body).size) {
        record_without_items(push, PUSHED_EMPTY, "");
        return;
    }
    /* A large body is usually a whole feed with one new entry. */
    enum reading_mode mode = body.size <= SMALL_BODY ? READ_AT_ONCE : READ_CHANGES;
    read_into_feed(&(struct reading){
        .store = push->websub->options.store,
        .owner = push->owner,
        .feed = push->feed,
        .via = VIA_PUSH,
        .mode = push->is_outdated ? READ_ALL : mode,
        .source = {.body = body,
                   .url = push->feed_url,
                   .content_type = push->content_type,
                   .expected = push->feed_kind,
                   .max_nesting = push->websub->options.max_nesting},
        .accept = accept_document,
        .commit = record_last_step,
        .context = push,
    });
}

/* The signature comes first, so that nothing from a stranger is ever decompressed or parsed. */
static void verify_and_read(struct pool_job *job)
{
    struct push *push = CONTAINER_OF(job, struct push, job);
    const struct websub *websub = push->websub;
    const char *fault =
        signature_fault(websub->signatures, push->signature, bytes_of(push->secret), push->body);
    if (fault) {
        refuse(push, ERROR_FORBIDDEN, fault);
        return;
    }
    if (push->is_exposed) {
        record_without_items(push, PUSHED_WITHOUT_SECRET,
                             "not stored, since the secret went to the hub over plain http");
        return;
    }

    struct decoded decoded;
    struct error error;
    const struct spill *outer = spill_enter(reading_spill(websub->options.store, push->body.size));
    if (decode_body(push->body, push->content_encoding, websub->options.push_limit, &decoded, &error))
        read_body(push, decoded.body);
    else
        refuse_size(push);
    buffer_free(&decoded.storage);
    spill_leave(outer);
}

static bool is_small_and_plain(const struct push *push)
{
    return push->body.size <= SMALL_BODY && string_is_empty(push->content_encoding) &&
           !bytes_start_with(push->body, BYTES("\x1f\x8b"));
}

void push_receive(const struct websub *websub, struct push *push)
{
    push->websub = websub;
    push->job.run = verify_and_read;
    push->job.owner = push->owner;

    struct error error;
    struct txn *txn = store_read(websub->options.store);
    bool found = look_up(txn, push, &error);
    txn_end(txn);

    if (!found)
        push->done(push, &error);
    else if (push->oversized)
        refuse_size(push);
    else if (!push->secret)
        record_without_items(push, PUSHED_WITHOUT_SECRET, "");
    else if (is_small_and_plain(push))
        verify_and_read(&push->job);
    else
        pool_submit(websub->options.pool, POOL_URGENT, &push->job);
}
