#include "items/pruning.h"

#include "base/memory.h"
#include "catalog/hooks.h"
#include "catalog/trees.h"
#include "items/copies.h"
#include "items/feed_index.h"
#include "items/rewrites.h"
#include "items/seen_id.h"
#include "items/trees.h"
#include "storage/damage.h"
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
    const struct totals *totals = txn_totals(txn);
    struct feed_pruning pruning = {feed, .pruned = GREATER(totals->pruned, totals->examined)};
    pruning.is_stored = record_get(txn, &retention_tree, KEY(feed), pruning_layout, &pruning);
    return pruning;
}

bool pruning_next_event(struct txn *txn, const struct feed_pruning *pruning, struct event *event,
                        struct item *item)
{
    for (uint64_t sequence = pruning->pruned;
         event_log_of_feed(txn, pruning->feed, sequence, true, &sequence, 1);) {
        if (event_log_get(txn, sequence, event, item))
            return true;
        /* Its row is damaged beyond mending. Its text can never be served, and must not outlive an erasure.
         */
        if (txn_is_replicated(txn))
            damage_fail(txn, &event_log_tree, KEY(sequence));
        event_log_remove(txn, sequence, EVENT_NEW);
    }
    return false;
}

bool pruning_oldest_spared(struct txn *txn, uint64_t feed, struct item *item)
{
    struct row row;
    return tree_seek(txn, &spared_tree, KEY(feed), sizeof feed, &row) &&
           event_log_get_item(txn, key_number(row.key, 1), item);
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

static void remove_event(struct txn *txn, uint64_t feed, uint64_t sequence, enum event_kind kind)
{
    struct activity activity;
    activity_get(txn, feed, &activity);
    feed_index_remove_event(txn, feed, &activity, sequence);
    event_log_remove(txn, sequence, kind);
    activity_put(txn, feed, &activity);
}

/* Whether a copy that may stand in for the item was edited later. That renews the article for those readers,
 * so they must be able to go on with the copy. */
static bool is_outlived(struct txn *txn, const struct item *item)
{
    for (struct copy copy = {0}; item->is_lent && copies_next(txn, item->sequence, &copy);)
        if (copy.is_kept && copy.item.revision > 1 && copy.item.last_sequence > item->last_sequence)
            return true;
    return false;
}

static void remove_item(struct txn *txn, const struct item *item)
{
    struct seen_id seen_id = seen_id_of(item, txn_now(txn));
    seen_id.is_outlived = is_outlived(txn, item);
    seen_id_keep(txn, &seen_id);
    struct activity activity;
    activity_get(txn, item->feed, &activity);
    activity.counts.bytes -= event_log_body_size(txn, item->sequence);
    activity.counts.items -= !item->deleted;
    activity_put(txn, item->feed, &activity);
    txn_totals(txn)->items -= !item->deleted;
    remove_event(txn, item->feed, item->sequence, EVENT_NEW);
    tree_delete(txn, &spared_tree, KEY(item->feed, item->sequence));
    catalog_hooks(txn)->item_removed(txn, item->sequence);
}

/* `last` is the item's last event, which has gone if it was an edit. */
static void spare_item(struct txn *txn, struct item item, const struct event *last)
{
    tree_mark(txn, &spared_tree, KEY(item.feed, item.sequence), true);
    if (!event_is_edit(last))
        return;
    item.last_sequence = item.sequence;
    item.edited_at = last->received_at;
    event_log_put_item(txn, &item, NO_KEY);
    rewrites_add(txn, item.sequence); /* an index can no longer learn of the edit from the log */
}

bool pruning_take(struct txn *txn, const struct event *event, const struct item *item, bool spare)
{
    bool is_last = item->last_sequence == event->sequence;
    if (event_is_edit(event))
        remove_event(txn, event->feed, event->sequence, event->kind);
    if (is_last && spare)
        spare_item(txn, *item, event);
    else if (is_last)
        remove_item(txn, item);
    return event_is_edit(event) || (is_last && !spare);
}

void pruning_release(struct txn *txn, const struct item *item)
{
    if (item->last_sequence == item->sequence)
        remove_item(txn, item);
    else
        tree_delete(txn, &spared_tree, KEY(item->feed, item->sequence));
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
    for (struct scan scan = scan_of(txn, &spared_tree, NO_KEY); verify_next(&scan);) {
        uint64_t feed = key_number(scan.row.key, 0), item = key_number(scan.row.key, 1);
        verify_row(verifier, &retention_tree, KEY(feed), "spared item", item);
        verify_row(verifier, &event_log_tree, KEY(item), "spared item", item);
    }
    VERIFY_NO_STRAYS(verifier, &retention_due_tree);
}
