#include "items/retention.h"

#include "catalog/feeds.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/seen_id.h"

static bool oldest_is_due(struct txn *txn, int64_t now, struct event *event, struct item *item)
{
    int64_t keep = txn_policy(txn)->item.keep;
    return keep && log_get(txn, txn_totals(txn)->pruned + 1, event, item) && event->received_at < now - keep;
}

static bool ghost_is_due(struct txn *txn, int64_t now, struct ghost *ghost)
{
    struct row row;
    return tree_seek(txn, TREE_GHOSTS_DUE, NO_KEY, 0, &row) && (int64_t)key_number(row.key, 0) <= now &&
           ghost_get(txn, key_number(row.key, 1), ghost);
}

bool retention_is_due(struct txn *txn, int64_t now)
{
    struct event event;
    struct ghost ghost;
    return oldest_is_due(txn, now, &event, NULL) || ghost_is_due(txn, now, &ghost);
}

static void prune_item(struct txn *txn, struct activity *activity, const struct item *item)
{
    struct ghost ghost = {
        item->sequence,           item->feed, item->name, item->alias, item->version.likeness,
        .listed_at = txn_now(txn)};
    ghost_keep(txn, &ghost);
    tree_delete(txn, TREE_LOG, KEY(item->sequence));
    tree_delete(txn, TREE_BODIES, KEY(item->sequence));
    activity->counts.items -= !item->deleted;
    txn_totals(txn)->items -= !item->deleted;
}

static void prune_event(struct txn *txn, const struct event *event, const struct item *item)
{
    struct activity activity;
    activity_get(txn, event->feed, &activity);
    if (activity.tail_count && tail_sequence(activity.tail[0]) <= event->sequence)
        activity_flush(txn, event->feed, &activity);

    /* A run or a span is filed under its last event, and goes with it. */
    tree_delete(txn, TREE_FEED_LOG, KEY(event->feed, event->sequence));
    if ((event->sequence + 1) % SPAN_EVENTS == 0)
        tree_delete(txn, TREE_SPANS, KEY(event->sequence / SPAN_EVENTS));
    if (event->kind != EVENT_NEW)
        tree_delete(txn, TREE_LOG, KEY(event->sequence));
    if (item->last_sequence == event->sequence)
        prune_item(txn, &activity, item);
    activity_put(txn, event->feed, &activity);
    txn_totals(txn)->pruned = event->sequence;
}

/* A feed that has not been parsed since the ghost was last seen in it may list it still. */
static void review_ghost(struct txn *txn, struct ghost *ghost)
{
    struct feed feed;
    bool has_left = !feeds_get(txn, ghost->feed, &feed) || feed.poll.parsed_at > ghost->listed_at;
    if (has_left && ghost_expiry(txn, ghost) <= txn_now(txn))
        ghost_forget(txn, ghost);
    else
        ghost_keep(txn, ghost);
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
    struct ghost ghost;
    for (; outcome->number < command->steps; outcome->number++) {
        if (ghost_is_due(txn, txn_now(txn), &ghost))
            review_ghost(txn, &ghost);
        else if (oldest_is_due(txn, txn_now(txn), &event, &item))
            prune_event(txn, &event, &item);
        else
            break;
    }
}

const struct command_type prune_command_type = {sizeof(struct prune_command), prune_layout, prune_apply};
