#include "poller/poll_report.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "catalog/hooks.h"
#include "catalog/notice.h"
#include "catalog/subscriptions.h"
#include "items/handover.h"
#include "poller/merge.h"
#include "poller/schedule.h"

#include <inttypes.h>

/* A feed whose poll takes this long is queued apart from the healthy ones, until a poll is quicker. */
#define SLOW_POLL (5 * SECOND)

enum {
    MAX_MOVES = 3, /* announced moves that are followed without a pause */
};

static void note_attempt(struct txn *txn, struct feed *feed, const struct poll_report_command *command)
{
    struct feed_poll *poll = &feed->poll;
    int64_t now = txn_now(txn);
    schedule_note_poll(feed, command->started_at, now, txn_random_below(txn, SCHEDULE_JITTERS));
    poll->moves = command->code ? 0 : poll->moves;
    poll->slow = command->duration >= SLOW_POLL;
    poll->crash_failures = command->crashed ? poll->crash_failures + 1 : 0;
    poll->last_status = command->status;
    poll->last_code = command->code;
    poll->last_error = command->code ? command->detail : "";
    poll->retry_at = command->retry_at;
    poll->egress = command->next_egress;
    poll->digest = command->digest;
    poll->accepts_html = command->accepts_html && !command->code;
    if (command->next_egress)
        feed_want_poll(feed, command->retry_at);
    if (!command->code) {
        poll->last_success_at = now;
        poll->failing_since = 0;
    } else if (!poll->failing_since) {
        poll->failing_since = now;
    }
}

static void note_redirects(struct txn *txn, struct feed *feed, const struct poll_redirects *redirects)
{
    struct feed_poll *poll = &feed->poll;
    const char *home = feed->url;
    if (*redirects->link) {
        home = redirects->link;
        if (merge_may_adopt(txn, feed, redirects->link))
            feed->url = redirects->link;
    }
    const char *permanent =
        redirects->permanent_count ? redirects->permanent[redirects->permanent_count - 1] : home;
    poll->permanent_url = string_equal(permanent, feed->url) ? "" : permanent;
    poll->temporary_url = redirects->temporary;
    if (!redirects->temporary_remembered)
        poll->temporary_until = *redirects->temporary
                                    ? txn_now(txn) + LESSER(txn_policy(txn)->poll.temporary_redirect,
                                                            redirects->temporary_lifetime)
                                    : 0;
}

/* A document that announces a new address is stored like any other, since it may have entries that the new
 * one lacks. Returns whether that address should be tried at once: not if the feed goes round in a circle. */
static bool note_announcement(struct feed *feed, const struct poll_report_command *command)
{
    struct feed_poll *poll = &feed->poll;
    const char *url = command->document.moved_to;
    bool is_new = *url && !string_equal(url, poll->announced_url);
    bool goes_back = string_equal(url, feed->url) || string_equal(url, poll->permanent_url);
    if (is_new || command->redirects.announced ||
        (!*url && command->outcome == POLLED_CHANGED && !command->document.cut_short))
        poll->announced_url = is_new ? url : "";
    poll->moves = is_new && !goes_back && poll->moves < MAX_MOVES ? poll->moves + 1 : 0;
    return poll->moves > 0;
}

static void note_response(struct feed *feed, const struct poll_response *response, bool has_body)
{
    struct feed_poll *poll = &feed->poll;
    if (has_body || *response->etag)
        poll->etag = response->etag;
    if (has_body || *response->last_modified)
        poll->last_modified = response->last_modified;
    if (has_body)
        poll->body_hash = response->body_hash;
    if (has_body || response->cache_for >= 0)
        poll->cache_for = GREATER(response->cache_for, 0);
    if (response->has_hubs) {
        feed->push.hubs = response->hubs;
        feed->push.hub_count = response->hub_count;
    }
    if (*response->topic)
        feed->push.topic = response->topic;
}

static struct ingest_result store_document(struct txn *txn, struct feed *feed,
                                           const struct poll_document *document)
{
    struct feed_poll *poll = &feed->poll;
    struct ingest_result result = ingest_apply(txn, feed->id, &document->ingest, VIA_POLL, poll->backfill);
    feed->kind = document->kind;
    poll->ttl = document->ttl;
    poll->parser = document->parser;
    feed_metadata_put(txn, feed->id, document->metadata, document->cut_short);
    if (!document->cut_short)
        poll->parsed_at = poll->unconditional_at = txn_now(txn);
    /* The store does not hold all that this response stands for, so the next poll must bring it again. */
    if (document->cut_short || result.deferred || result.outdated)
        feed_forget_validators(feed);
    return result;
}

/* If the document is the target's too, it is stored there first, so that both feeds' latest items are
 * compared. Failing that, the target is polled. */
static void apply_merge(struct txn *txn, struct feed *feed, struct feed *target,
                        const struct poll_report_command *command, struct history_entry *entry)
{
    entry->outcome = POLLED_MERGED;
    entry->detail = arena_format(txn_arena(txn), "its address leads to feed %" PRIu64, target->id);
    merge_prepare_target(txn, target, &command->redirects);
    const struct poll_document *document = &command->document;
    bool is_owed = feed->listed && !feed->merged_into && (feed_is_followed(feed) || feed_is_followed(target));
    bool is_behind = is_owed;
    if (is_owed && document->fits_any_feed && merge_reached_target(feed, &command->redirects, target)) {
        is_behind =
            ingest_apply(txn, target->id, &document->ingest, VIA_POLL, target->poll.backfill).deferred;
        if (feed_is_followed(feed))
            handover_give_pruned(txn, feed, &document->ingest);
    }
    if (is_behind || target->poll.failing_since) /* its address has just served a feed */
        feed_want_poll(target, txn_now(txn));
    feeds_reconcile(txn, target);
    merge_into(txn, feed, target->id);
}

/* Returns whether the poll can go on with its document. If not, the feed is polled again when its readers are
 * back. */
static bool undo_merge(struct txn *txn, struct feed *feed, const struct poll_report_command *command,
                       struct history_entry *entry)
{
    entry->detail =
        arena_format(txn_arena(txn), "its address no longer leads to feed %" PRIu64, feed->merged_into);
    merge_undo(txn, feed);
    if (feed->merged_into || !command->document.fits_any_feed)
        return false;
    feed->poll.wanted_at = 0;
    return true;
}

/* A document without entries does not use up the backfill: see items/backfill.h. */
static void note_emptiness(struct feed_poll *poll, const struct poll_report_command *command)
{
    const struct ingest *ingest = &command->document.ingest;
    bool has_document = command->outcome == POLLED_CHANGED;
    if (has_document && (ingest->entry_count || ingest->has_left_out))
        poll->empty_since = 0;
    else if (poll->backfill && (has_document || poll->empty_since))
        poll->empty_since = command->started_at;
}

/* True if it found an item that is news. */
static bool apply_success(struct txn *txn, struct feed *feed, const struct poll_report_command *command,
                          struct history_entry *entry)
{
    struct feed target;
    bool merges = merge_find_target(txn, feed, &command->redirects, &target);
    if (feed->merged_into && !(merges && target.id == feed->merged_into)) {
        if (!undo_merge(txn, feed, command, entry))
            return false;
        merges = merge_find_target(txn, feed, &command->redirects, &target);
    }
    if (merges) {
        apply_merge(txn, feed, &target, command, entry);
        return false;
    }
    bool moving = note_announcement(feed, command);
    note_redirects(txn, feed, &command->redirects);
    note_response(feed, &command->response, command->outcome != POLLED_NOT_MODIFIED);
    struct ingest_result result = {0};
    if (command->outcome == POLLED_CHANGED)
        result = store_document(txn, feed, &command->document);
    entry->items = result.items;
    if (moving) {
        feed_want_poll(feed, txn_now(txn));
    } else {
        note_emptiness(&feed->poll, command);
        feed->poll.backfill = false;
        subscriptions_resolve(txn, feed, NULL);
    }
    return result.news > 0;
}

static void apply_failure(struct txn *txn, struct feed *feed, const struct poll_report_command *command)
{
    /* If a refresh was asked for meanwhile, another poll follows, and tentative subscriptions wait for it. */
    if (feed->readers.tentative && command->asked >= feed->poll.asked) {
        struct error *error = ARENA_NEW(txn_arena(txn), struct error, 1);
        error_set(error, command->code, "%s", command->detail);
        subscriptions_resolve(txn, feed, error);
    }
}

static void apply_poll(struct txn *txn, struct feed *feed, const struct poll_report_command *command)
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
    if (!feed->id) /* a merge has left nothing of it */
        return;
    history_add(txn, feed->id, entry);
    catalog_hooks(txn)->feed_polled(txn, feed, found_new);
    /* Whoever waits for a feed that is moving waits for the next poll too, or for the end of its merge. */
    if (!feed->poll.moves && !feed->handover) {
        feed->poll.served = GREATER(feed->poll.served, command->asked);
        notice_send(txn, &(struct notice){NOTICE_SERVED, .feed = feed->id, .ticket = feed->poll.served});
    }
}

static void poll_report_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    (void)outcome;
    const struct poll_report_command *command = value;
    struct feed feed;
    /* In a cluster, the node that had the feed before may report after the one that has it. */
    if (feeds_get(txn, command->feed, &feed) && feed.poll.last_at == command->previous_poll_at &&
        !feed.handover) {
        bool was_followed = feed_is_followed(&feed);
        if (command->postponed)
            feed.poll.retry_at = GREATER(feed.poll.retry_at, command->retry_at);
        else
            apply_poll(txn, &feed, command);
        if (feed.id)
            feeds_reconcile(txn, &feed);
        if (!was_followed && feed_is_followed(&feed))
            merge_moved_feeds(txn, &feed);
    }
    if (*command->held_host)
        feeds_hold_host(txn, bytes_of(command->held_host), command->retry_at);
    if (command->outcome == POLLED_FAILED)
        merge_try_originals(txn, command->feed);
}

static void redirects_layout(struct codec *codec, void *value)
{
    struct poll_redirects *redirects = value;
    codec_string(codec, &redirects->link);
    codec_strings(codec, &redirects->permanent, &redirects->permanent_count);
    codec_string(codec, &redirects->temporary);
    codec_i64(codec, &redirects->temporary_lifetime);
    codec_bool(codec, &redirects->announced);
    codec_bool(codec, &redirects->temporary_remembered);
}

static void response_layout(struct codec *codec, void *value)
{
    struct poll_response *response = value;
    codec_string(codec, &response->etag);
    codec_string(codec, &response->last_modified);
    codec_hash(codec, &response->body_hash);
    codec_i64(codec, &response->cache_for);
    codec_bool(codec, &response->has_hubs);
    codec_strings(codec, &response->hubs, &response->hub_count);
    codec_string(codec, &response->topic);
}

static void document_layout(struct codec *codec, void *value)
{
    struct poll_document *document = value;
    CODEC_ENUM(codec, document->kind, DOCUMENT_PAGE + 1);
    codec_part(codec, feed_metadata_layout, &document->metadata);
    codec_string(codec, &document->moved_to);
    codec_i64(codec, &document->ttl);
    codec_u64(codec, &document->parser);
    codec_bool(codec, &document->cut_short);
    codec_bool(codec, &document->fits_any_feed);
    codec_part(codec, ingest_layout, &document->ingest);
}

static void poll_report_layout(struct codec *codec, void *value)
{
    struct poll_report_command *command = value;
    codec_u64(codec, &command->feed);
    codec_i64(codec, &command->started_at);
    codec_i64(codec, &command->previous_poll_at);
    codec_u64(codec, &command->asked);
    codec_bool(codec, &command->postponed);
    codec_bool(codec, &command->crashed);
    CODEC_ENUM(codec, command->outcome, POLLED_THROTTLED + 1);
    codec_i64(codec, &command->status);
    codec_i64(codec, &command->duration);
    CODEC_ENUM(codec, command->code, ERROR_CODES);
    codec_string(codec, &command->detail);
    codec_i64(codec, &command->retry_at);
    codec_string(codec, &command->held_host);
    codec_u64(codec, &command->next_egress);
    codec_bool(codec, &command->digest);
    codec_part(codec, redirects_layout, &command->redirects);
    codec_part(codec, response_layout, &command->response);
    codec_part(codec, document_layout, &command->document);
    codec_bool(codec, &command->accepts_html);
}

const struct command_type poll_report_command_type = {sizeof(struct poll_report_command), poll_report_layout,
                                                      poll_report_apply};
