#include "items/pruning.h"

#include "catalog/trees.h"
#include "items/feed_index.h"
#include "items/seen_id.h"
#include "items/trees.h"
#include "items/twins.h"
#include "storage/blob.h"
#include "storage/verify.h"

#include <inttypes.h>

static void pruning_layout(struct codec *codec, void *value)
{
    struct feed_pruning *pruning = value;
    codec_u64(codec, &pruning->pruned);
    codec_i64(codec, &pruning->due_at);
}

struct feed_pruning pruning_get(struct txn *txn, uint64_t feed)
{
    struct feed_pruning pruning = {feed, .pruned = txn_totals(txn)->pruned};
    pruning.is_stored = record_get(txn, &retention_tree, KEY(feed), pruning_layout, &pruning);
    return pruning;
}

bool pruning_oldest_event(struct txn *txn, uint64_t feed, struct event *event, struct item *item)
{
    uint64_t sequence;
    if (!event_log_of_feed(txn, feed, 0, true, &sequence, 1))
        return false;
    if (event_log_get(txn, sequence, event, item))
        return true;
    txn_fail(txn, "a feed's index of events");
    return false;
}

void pruning_put(struct txn *txn, struct feed_pruning pruning)
{
    int64_t was_due_at = pruning_get(txn, pruning.feed).due_at,
            due_at = pruning.is_stored ? pruning.due_at : 0;
    if (due_at != was_due_at) {
        tree_delete(txn, &retention_due_tree, KEY((uint64_t)was_due_at, pruning.feed));
        tree_mark(txn, &retention_due_tree, KEY((uint64_t)due_at, pruning.feed), due_at != 0);
    }
    if (pruning.is_stored)
        record_update(txn, &retention_tree, KEY(pruning.feed), pruning_layout, &pruning);
    else
        tree_delete(txn, &retention_tree, KEY(pruning.feed));
}

static void remove_item(struct txn *txn, struct activity *activity, const struct item *item)
{
    struct seen_id seen_id = seen_id_of(item, txn_now(txn));
    seen_id_keep(txn, &seen_id);
    activity->counts.bytes -= event_log_body_size(txn, item->sequence);
    activity->counts.items -= !item->deleted;
    txn_totals(txn)->items -= !item->deleted;
    tree_delete(txn, &event_log_tree, KEY(item->sequence));
    blob_delete(txn, &bodies_tree, item->sequence);
    twins_forget(txn, item->sequence);
}

void pruning_remove(struct txn *txn, const struct event *event, const struct item *item)
{
    struct activity activity;
    activity_get(txn, event->feed, &activity);
    if (activity.tail_count && tail_sequence(activity.tail[0]) <= event->sequence)
        feed_index_flush(txn, event->feed, &activity);

    /* A run is filed under its last event, and goes with it. */
    tree_delete(txn, &feed_log_tree, KEY(event->feed, event->sequence));
    /* An item lives in the row of its `new` event, which therefore stays until the item's last event goes. */
    if (event->item != event->sequence)
        tree_delete(txn, &event_log_tree, KEY(event->sequence));
    if (item->last_sequence == event->sequence)
        remove_item(txn, &activity, item);
    activity_put(txn, event->feed, &activity);
}

void pruning_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    for (struct scan scan = scan_of(txn, &retention_tree, NO_KEY); verify_next(&scan);) {
        struct feed_pruning pruning = pruning_get(txn, key_number(scan.row.key, 0));
        if (pruning.due_at)
            verify_row(verifier, &retention_due_tree, KEY((uint64_t)pruning.due_at, pruning.feed), "feed",
                       pruning.feed);
        if (!tree_get(txn, &feeds_tree, KEY(pruning.feed), NULL))
            verify_fault(verifier, "feed %" PRIu64 " is being pruned, but does not exist", pruning.feed);
    }
    VERIFY_NO_STRAYS(verifier, &retention_due_tree);
}
