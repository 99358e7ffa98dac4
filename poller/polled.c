#include "poller/polled.h"

#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "catalog/hooks.h"
#include "catalog/notice.h"
#include "catalog/subscriptions.h"
#include "poller/merge.h"
#include "poller/schedule.h"

#include <inttypes.h>

static void forget_validators(struct feed_poll *poll)
{
    poll->etag = poll->last_modified = "";
    poll->body_hash = 0;
}

static void note_attempt(struct txn *txn, struct feed *feed, const struct polled_command *command)
{
    struct feed_poll *poll = &feed->poll;
    int64_t now = txn_now(txn);
    schedule_note_poll(feed, command->started_at, now, txn_random_below(txn, SCHEDULE_JITTERS));
    poll->last_status = command->status;
    poll->last_code = command->code;
    poll->last_error = command->code ? command->detail : "";
    poll->retry_at = command->retry_at;
    poll->egress = command->next_egress;
    if (command->next_egress)
        feed_want_poll(feed, command->retry_at);
    if (!command->code) {
        poll->last_success_at = now;
        poll->failing_since = 0;
    } else if (!poll->failing_since) {
        poll->failing_since = now;
    }
}

static void note_route(struct txn *txn, struct feed *feed, const struct polled_route *route)
{
    struct feed_poll *poll = &feed->poll;
    const char *home = feed->url;
    if (*route->link) {
        home = route->link;
        if (merge_may_adopt(txn, feed, route->link))
            feed->url = route->link;
    }
    const char *permanent = route->permanent_count ? route->permanent[route->permanent_count - 1] : home;
    poll->permanent_url = string_equal(permanent, feed->url) ? "" : permanent;
    poll->temporary_url = route->temporary;
    if (!route->temporary_remembered)
        poll->temporary_until =
            *route->temporary ? txn_now(txn) + txn_policy(txn)->poll.temporary_redirect : 0;
}

static void note_reply(struct feed *feed, const struct polled_reply *reply, bool has_body)
{
    struct feed_poll *poll = &feed->poll;
    if (has_body || *reply->etag)
        poll->etag = reply->etag;
    if (has_body || *reply->last_modified)
        poll->last_modified = reply->last_modified;
    if (has_body)
        poll->body_hash = reply->body_hash;
    if (has_body || reply->cache_for >= 0)
        poll->cache_for = GREATER(reply->cache_for, 0);
    if (reply->has_hubs) {
        feed->push.hubs = reply->hubs;
        feed->push.hub_count = reply->hub_count;
    }
    if (*reply->topic)
        feed->push.topic = reply->topic;
}

static struct item_counts store_document(struct txn *txn, struct feed *feed,
                                         const struct polled_document *document)
{
    struct feed_poll *poll = &feed->poll;
    struct ingest_result result = ingest_apply(txn, feed->id, &document->ingest, VIA_POLL, poll->backfill);
    feed->kind = document->kind;
    poll->ttl = document->ttl;
    if (*document->title || !document->cut_short)
        feed->title = document->title;
    if (*document->home_page_url || !document->cut_short)
        feed->home_page_url = document->home_page_url;
    if (!document->cut_short)
        poll->parsed_at = poll->unconditional_at = txn_now(txn);
    /* The store does not hold all that this reply stands for, so the next poll must bring it again. */
    if (document->cut_short || result.deferred)
        forget_validators(poll);
    return result.items;
}

static void apply_merge(struct txn *txn, struct feed *feed, struct feed *target, struct history_entry *entry)
{
    entry->outcome = POLLED_MERGED;
    entry->detail = arena_format(txn_arena(txn), "its address leads to feed %" PRIu64, target->id);
    /* If it is ever polled again, it is to see what its own address serves. */
    feed->poll.permanent_url = feed->poll.temporary_url = "";
    forget_validators(&feed->poll);
    merge_into(txn, feed, target);
}

/* True if it found an item that is news. */
static bool apply_success(struct txn *txn, struct feed *feed, const struct polled_command *command,
                          struct history_entry *entry)
{
    struct feed target;
    bool merges = merge_find_target(txn, feed, &command->route, &target);
    if (feed->merged_into && !(merges && target.id == feed->merged_into))
        merge_undo(txn, feed);
    if (merges) {
        apply_merge(txn, feed, &target, entry);
        return false;
    }
    note_route(txn, feed, &command->route);
    note_reply(feed, &command->reply, command->outcome != POLLED_NOT_MODIFIED);
    if (command->outcome == POLLED_CHANGED)
        entry->items = store_document(txn, feed, &command->document);
    bool found_new = entry->items.added && !feed->poll.backfill;
    feed->poll.backfill = false;
    subscriptions_resolve(txn, feed, NULL);
    return found_new;
}

static void apply_failure(struct txn *txn, struct feed *feed, const struct polled_command *command)
{
    /* If more was asked meanwhile another poll follows at once, and those who subscribe get its verdict. */
    if (feed->readers.tentative && command->asked >= feed->poll.asked) {
        struct error *error = ARENA_NEW(txn_arena(txn), struct error, 1);
        error_set(error, command->code, "%s", command->detail);
        subscriptions_resolve(txn, feed, error);
    }
}

static void apply_poll(struct txn *txn, struct feed *feed, const struct polled_command *command)
{
    struct history_entry entry = {.outcome = command->outcome,
                                  .status = command->status,
                                  .duration = command->duration,
                                  .detail = command->detail};
    bool found_new = false;
    note_attempt(txn, feed, command);
    if (command->code)
        apply_failure(txn, feed, command);
    else
        found_new = apply_success(txn, feed, command, &entry);
    history_add(txn, feed->id, entry);
    catalog_hooks(txn)->feed_polled(txn, feed, found_new);
    if (command->asked > feed->poll.served) {
        feed->poll.served = command->asked;
        notice_send(txn, &(struct notice){NOTICE_SERVED, .feed = feed->id, .ticket = command->asked});
    }
}

static void polled_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    (void)outcome;
    const struct polled_command *command = value;
    struct feed feed;
    /* In a cluster, the node that had the feed before may report after the one that has it. */
    if (feeds_get(txn, command->feed, &feed) && feed.poll.last_at == command->follows) {
        if (command->postponed)
            feed.poll.retry_at = GREATER(feed.poll.retry_at, command->retry_at);
        else
            apply_poll(txn, &feed, command);
        feeds_reconcile(txn, &feed);
    }
    if (*command->held_host)
        feeds_hold_host(txn, bytes_of(command->held_host), command->retry_at);
    if (command->outcome == POLLED_FAILED)
        merge_try_originals(txn, command->feed);
}

static void route_layout(struct codec *codec, void *value)
{
    struct polled_route *route = value;
    codec_string(codec, &route->link);
    codec_strings(codec, &route->permanent, &route->permanent_count);
    codec_string(codec, &route->temporary);
    codec_bool(codec, &route->temporary_remembered);
}

static void reply_layout(struct codec *codec, void *value)
{
    struct polled_reply *reply = value;
    codec_string(codec, &reply->etag);
    codec_string(codec, &reply->last_modified);
    codec_hash(codec, &reply->body_hash);
    codec_i64(codec, &reply->cache_for);
    codec_bool(codec, &reply->has_hubs);
    codec_strings(codec, &reply->hubs, &reply->hub_count);
    codec_string(codec, &reply->topic);
}

static void document_layout(struct codec *codec, void *value)
{
    struct polled_document *document = value;
    CODEC_ENUM(codec, document->kind, DOCUMENT_PAGE + 1);
    codec_string(codec, &document->title);
    codec_string(codec, &document->home_page_url);
    codec_i64(codec, &document->ttl);
    codec_bool(codec, &document->cut_short);
    codec_part(codec, ingest_layout, &document->ingest);
}

static void polled_layout(struct codec *codec, void *value)
{
    struct polled_command *command = value;
    codec_u64(codec, &command->feed);
    codec_i64(codec, &command->started_at);
    codec_i64(codec, &command->follows);
    codec_u64(codec, &command->asked);
    codec_bool(codec, &command->postponed);
    CODEC_ENUM(codec, command->outcome, POLLED_THROTTLED + 1);
    codec_i64(codec, &command->status);
    codec_i64(codec, &command->duration);
    CODEC_ENUM(codec, command->code, ERROR_CODES);
    codec_string(codec, &command->detail);
    codec_i64(codec, &command->retry_at);
    codec_string(codec, &command->held_host);
    codec_u64(codec, &command->next_egress);
    codec_part(codec, route_layout, &command->route);
    codec_part(codec, reply_layout, &command->reply);
    codec_part(codec, document_layout, &command->document);
}

const struct command_type polled_command_type = {sizeof(struct polled_command), polled_layout, polled_apply};
