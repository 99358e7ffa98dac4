#include "items/retention.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/feeds.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/feed_event_log.h"
#include "items/imported.h"
#include "items/pruning.h"
#include "items/rewrites.h"
#include "items/seen_id.h"
#include "items/trees.h"
#include "storage/clock_watch.h"

enum {
    PRUNE_STEP = 256,
    LOOKUPS_PER_STEP = 64,
    ROOM_PER_STEP = 96 << 10, /* three commits' worth of the pages that one event may touch */
};

/* An event that a wrong clock dated in the future counts from when the clock was put back. */
static int64_t arrival_of(struct txn *txn, const struct event *event, int64_t now)
{
    const struct clock_marks *clock = &txn_totals(txn)->clock;
    return event->received_at > now && event->sequence <= clock->stepped_back_head ? clock->stepped_back_at
                                                                                   : event->received_at;
}

/* The next event that keep-days has not looked at, if it is old enough. It may be one that its feed has
 * pruned already. */
static bool next_is_due(struct txn *txn, int64_t now, struct event *event)
{
    const struct totals *totals = txn_totals(txn);
    int64_t keep = txn_policy(txn)->item.keep;
    return keep && event_log_next(txn, GREATER(totals->pruned, totals->examined), event) &&
           arrival_of(txn, event, now) < now - keep;
}

static uint64_t feed_that_is_due(struct txn *txn, int64_t now)
{
    struct row row;
    return tree_seek(txn, &retention_due_tree, NO_KEY, 0, &row) && (int64_t)key_number(row.key, 0) <= now
               ? key_number(row.key, 1)
               : 0;
}

static bool seen_id_is_due(struct txn *txn, int64_t now, struct seen_id *seen_id)
{
    struct row row;
    return tree_seek(txn, &seen_ids_due_tree, NO_KEY, 0, &row) && (int64_t)key_number(row.key, 0) <= now &&
           seen_id_get(txn, key_number(row.key, 1), seen_id);
}

static bool retention_is_due(struct txn *txn, int64_t now)
{
    struct event event;
    struct seen_id seen_id;
    return next_is_due(txn, now, &event) || feed_that_is_due(txn, now) || seen_id_is_due(txn, now, &seen_id);
}

/* The pages that a commit frees cannot be used until another has followed it. So on a full disk, a step that
 * took all free pages would be the last commit ever. Small steps make room for larger ones. */
static uint64_t steps_that_fit(struct store *store)
{
    struct store_status status;
    store_status(store, &status);
    uint64_t room = status.file_size - LESSER(status.used_size, status.file_size);
    return LESSER(1 + room / ROOM_PER_STEP, PRUNE_STEP);
}

bool retention_step(struct store *store)
{
    struct txn *txn = store_read(store);
    bool due = retention_is_due(txn, clock_now());
    bool needs_time = totals_need_time(txn_totals(txn), clock_now());
    txn_end(txn);

    struct outcome outcome;
    int64_t settle = store_clock_settle(store);
    if (needs_time)
        STORE_APPLY(store, prune, (&(struct prune_command){0, settle}), &outcome);
    for (uint64_t steps = due ? steps_that_fit(store) : 0; steps && store_trusts_clock(store); steps /= 4)
        if (STORE_APPLY(store, prune, (&(struct prune_command){steps, settle}), &outcome))
            return outcome.number >= steps;
    return false;
}

static bool is_living_news(const struct event *event, const struct item *item)
{
    return event->kind == EVENT_NEW && !item->deleted;
}

static bool has_imports(struct txn *txn, uint64_t feed)
{
    struct activity activity;
    activity_get(txn, feed, &activity);
    return activity.has_imports;
}

/* Whether fewer than `wanted` items have come after this one, imports aside: those came late, but are old. */
static bool is_among_latest_own(struct txn *txn, const struct item *item, uint64_t wanted)
{
    struct event event;
    struct item later;
    uint64_t sequence = UINT64_MAX;
    while (wanted && (sequence = imported_skip_back(txn, item->feed, sequence)) > item->sequence)
        wanted -= event_log_get(txn, sequence, &event, &later) && is_living_news(&event, &later);
    return wanted > 0;
}

/* Whether the item is among the newest of its feed, which keep-latest spares. */
static bool is_spared(struct txn *txn, const struct feed *feed, const struct item *item)
{
    uint64_t wanted = txn_policy(txn)->item.keep_latest;
    if (!wanted || feed->readers.subscriptions == feed->readers.tentative || item->deleted)
        return false;
    if (feed->activity.items <= wanted)
        return true;

    struct event event;
    if (event_log_get(txn, item->last_sequence, &event, NULL) && event.via != VIA_IMPORT &&
        has_imports(txn, feed->id))
        return is_among_latest_own(txn, item, wanted);

    uint64_t sequences[TAIL_EVENTS], after = item->sequence;
    struct item later;
    for (size_t count;
         wanted && (count = event_log_of_feed(txn, feed->id, after, true, sequences, COUNT_OF(sequences)));
         after = sequences[count - 1])
        for (size_t i = 0; i < count && wanted; i++)
            wanted -= event_log_get(txn, sequences[i], &event, &later) && is_living_news(&event, &later);
    return wanted > 0;
}

/* These two give 0 for never. */

static int64_t event_due_at(struct txn *txn, const struct feed *feed, const struct event *event)
{
    int64_t keep = feed->has_keep ? feed->keep : txn_policy(txn)->item.keep;
    return keep ? arrival_of(txn, event, txn_now(txn)) + keep + 1 : 0;
}

/* An item that has been edited since it was spared is no longer too old, so it is released at once. */
static int64_t release_due_at(struct txn *txn, const struct feed *feed, const struct item *spared)
{
    if (spared->last_sequence != spared->sequence)
        return txn_now(txn);
    struct event last = {spared->sequence, .received_at = event_log_changed_at(txn, spared)};
    return is_spared(txn, feed, spared) ? 0 : event_due_at(txn, feed, &last);
}

static void schedule(struct txn *txn, const struct feed *feed, struct feed_pruning pruning)
{
    const struct totals *totals = txn_totals(txn);
    uint64_t examined = GREATER(totals->pruned, totals->examined);
    struct event next;
    struct item item;
    bool has_next = pruning_next_event(txn, &pruning, &next, &item),
         has_spared = pruning_oldest_spared(txn, feed->id, &item);
    bool is_out_of_step = (has_next && next.sequence <= examined) || pruning.pruned > examined;
    pruning.is_stored = feed->has_keep || has_spared || is_out_of_step;

    int64_t event_at = has_next ? event_due_at(txn, feed, &next) : 0,
            release_at = has_spared ? release_due_at(txn, feed, &item) : 0;
    pruning.due_at = event_at && release_at ? LESSER(event_at, release_at) : event_at + release_at;
    pruning_put(txn, pruning);
}

void retention_reconcile(struct txn *txn, const struct feed *feed)
{
    struct feed_pruning pruning = pruning_get(txn, feed->id);
    if (pruning.is_stored || feed->has_keep)
        schedule(txn, feed, pruning);
}

void retention_note_items(struct txn *txn, uint64_t id)
{
    struct feed feed;
    if (pruning_get(txn, id).is_stored && feeds_get(txn, id, &feed))
        retention_reconcile(txn, &feed);
}

/* Spans and rewrites are filed under events, which may be holes by now. */
static void pass_over(struct txn *txn, uint64_t sequence)
{
    for (struct scan scan = scan_of(txn, &spans_tree, NO_KEY);
         scan_next(&scan) && key_number(scan.row.key, 0) < (sequence + 1) / SPAN_EVENTS;)
        tree_delete(txn, &spans_tree, scan.row.key);
    rewrites_prune(txn, sequence);
    txn_totals(txn)->examined = sequence;
}

/* Gives the log's next event its turn, unless its feed has a record of its own. */
static void prune_next(struct txn *txn, struct event event)
{
    struct feed feed;
    struct item item;
    pass_over(txn, event.sequence);
    if (!event_has_item(&event)) {
        feed_event_log_remove(txn, event.sequence);
        txn_totals(txn)->pruned_feed_event = event.sequence;
        return;
    }
    struct feed_pruning pruning = pruning_get(txn, event.feed);
    if (pruning.is_stored || !event_log_get(txn, event.sequence, &event, &item))
        return;
    bool spare = txn_policy(txn)->item.keep_latest && item.last_sequence == event.sequence &&
                 feeds_get(txn, event.feed, &feed) && is_spared(txn, &feed, &item);
    if (pruning_take(txn, &event, &item, spare))
        txn_totals(txn)->pruned = event.sequence;
    if (spare)
        schedule(txn, &feed, pruning);
}

static bool has_come(struct txn *txn, int64_t due_at)
{
    return due_at && due_at <= txn_now(txn);
}

/* Does one thing that is due. Returns the sequence of the event that it has removed, or 0. */
static uint64_t prune_some(struct txn *txn, const struct feed *feed, struct feed_pruning *pruning)
{
    struct event event;
    struct item item;
    if (pruning_oldest_spared(txn, feed->id, &item) && has_come(txn, release_due_at(txn, feed, &item))) {
        pruning_release(txn, &item);
        return item.last_sequence == item.sequence ? item.sequence : 0;
    }
    if (!pruning_next_event(txn, pruning, &event, &item) || !has_come(txn, event_due_at(txn, feed, &event)))
        return 0;
    pruning->pruned = event.sequence;
    bool spare = item.last_sequence == event.sequence && is_spared(txn, feed, &item);
    return pruning_take(txn, &event, &item, spare) ? event.sequence : 0;
}

/* Only keep-days makes cursors invalid. They pass over what a feed's own rule removes. */
static void prune_feed(struct txn *txn, uint64_t id)
{
    struct totals *totals = txn_totals(txn);
    struct feed feed;
    if (!feeds_get(txn, id, &feed)) {
        txn_fail(txn, "a feed that is due to be pruned");
        return;
    }
    struct feed_pruning pruning = pruning_get(txn, id);
    uint64_t removed = prune_some(txn, &feed, &pruning);
    if (!feed.has_keep)
        totals->pruned = GREATER(totals->pruned, LESSER(removed, totals->examined));
    if (feeds_get(txn, id, &feed)) /* for its new count of items */
        schedule(txn, &feed, pruning);
}

/* A feed that has not been parsed since it last listed the id may list it still. */
static void review_seen_id(struct txn *txn, struct seen_id *seen_id)
{
    struct feed feed;
    bool has_left = !feeds_get(txn, seen_id->feed, &feed) || feed.poll.parsed_at > seen_id->listed_at;
    if (has_left && seen_id_expiry(txn, seen_id) <= txn_now(txn))
        seen_id_forget(txn, seen_id);
    else
        seen_id_keep(txn, seen_id);
}

static void prune_layout(struct codec *codec, void *value)
{
    struct prune_command *command = value;
    codec_u64(codec, &command->steps);
    codec_i64(codec, &command->clock_settle);
}

static void prune_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct prune_command *command = value;
    struct event event;
    struct seen_id seen_id;
    uint64_t feed;
    uint64_t cost = 1 + txn_policy(txn)->item.keep_latest / LOOKUPS_PER_STEP;
    txn_use_reserve(txn);
    totals_note_time(txn);
    if (totals_unsettled_leap(txn, txn_now(txn), command->clock_settle))
        return;
    txn_totals(txn)->clock.leapt_from = txn_totals(txn)->clock.leapt_at = 0;
    for (; outcome->number < command->steps; outcome->number += cost) {
        if (seen_id_is_due(txn, txn_now(txn), &seen_id))
            review_seen_id(txn, &seen_id);
        else if (next_is_due(txn, txn_now(txn), &event))
            prune_next(txn, event);
        else if ((feed = feed_that_is_due(txn, txn_now(txn))))
            prune_feed(txn, feed);
        else
            break;
    }
}

const struct command_type prune_command_type = {sizeof(struct prune_command), prune_layout, prune_apply};
