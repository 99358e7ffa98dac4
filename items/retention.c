#include "items/retention.h"

#include "base/clock.h"
#include "catalog/feeds.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/rewrites.h"
#include "items/seen_id.h"
#include "items/trees.h"
#include "items/twins.h"
#include "storage/clock_watch.h"

enum {
    PRUNE_STEP = 256,
};

/* An event that a wrong clock dated in the future counts from when the clock was put back. */
static int64_t arrival_of(struct txn *txn, const struct event *event, int64_t now)
{
    const struct clock_marks *clock = &txn_totals(txn)->clock;
    return event->received_at > now && event->sequence <= clock->stepped_back_head ? clock->stepped_back_at
                                                                                   : event->received_at;
}

static bool oldest_is_due(struct txn *txn, int64_t now, struct event *event, struct item *item)
{
    int64_t keep = txn_policy(txn)->item.keep;
    return keep && event_log_get(txn, txn_totals(txn)->pruned + 1, event, item) &&
           arrival_of(txn, event, now) < now - keep;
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
    return oldest_is_due(txn, now, &event, NULL) || seen_id_is_due(txn, now, &seen_id);
}

bool retention_step(struct store *store)
{
    struct txn *txn = store_read(store);
    bool due = retention_is_due(txn, clock_now());
    txn_end(txn);

    /* On a full disk only a small step may fit. It frees the pages for larger ones. */
    for (uint64_t steps = PRUNE_STEP; due && steps && store_trusts_clock(store); steps /= 4) {
        struct outcome outcome;
        if (STORE_APPLY(store, prune, &(struct prune_command){steps}, &outcome))
            return outcome.number == steps;
    }
    return false;
}

static void prune_item(struct txn *txn, struct activity *activity, const struct item *item)
{
    struct seen_id seen_id = seen_id_of(item, txn_now(txn));
    seen_id_keep(txn, &seen_id);
    tree_delete(txn, &event_log_tree, KEY(item->sequence));
    tree_delete(txn, &bodies_tree, KEY(item->sequence));
    twins_forget(txn, item->sequence);
    activity->counts.items -= !item->deleted;
    txn_totals(txn)->items -= !item->deleted;
}

static void prune_event(struct txn *txn, const struct event *event, const struct item *item)
{
    struct activity activity;
    activity_get(txn, event->feed, &activity);
    if (activity.tail_count && tail_sequence(activity.tail[0]) <= event->sequence)
        feed_index_flush(txn, event->feed, &activity);

    /* A run or a span is filed under its last event, and goes with it. */
    tree_delete(txn, &feed_log_tree, KEY(event->feed, event->sequence));
    if ((event->sequence + 1) % SPAN_EVENTS == 0)
        tree_delete(txn, &spans_tree, KEY(event->sequence / SPAN_EVENTS));
    rewrites_prune(txn, event->sequence);
    /* An item lives in the row of its `new` event, which therefore stays until the item's last event goes. */
    if (event->item != event->sequence)
        tree_delete(txn, &event_log_tree, KEY(event->sequence));
    if (event_has_item(event) && item->last_sequence == event->sequence)
        prune_item(txn, &activity, item);
    activity_put(txn, event->feed, &activity);
    txn_totals(txn)->pruned = event->sequence;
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
    codec_u64(codec, &((struct prune_command *)value)->steps);
}

static void prune_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct prune_command *command = value;
    struct event event;
    struct item item;
    struct seen_id seen_id;
    txn_use_reserve(txn);
    for (; outcome->number < command->steps; outcome->number++) {
        if (seen_id_is_due(txn, txn_now(txn), &seen_id))
            review_seen_id(txn, &seen_id);
        else if (oldest_is_due(txn, txn_now(txn), &event, &item))
            prune_event(txn, &event, &item);
        else
            break;
    }
}

const struct command_type prune_command_type = {sizeof(struct prune_command), prune_layout, prune_apply};
