/* Checks the log against its indexes: each feed's events, ids and fallback keys, the spans and the counts. */
#include "storage/verify.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "items/event_log.h"
#include "items/feed_index.h"
#include "items/fields.h"
#include "items/item_repair.h"
#include "items/pruning.h"
#include "items/seen_id.h"
#include "items/trees.h"
#include "storage/blob.h"

#include <inttypes.h>

struct census {
    struct verifier *verifier;
    struct item_fields fields;
    uint64_t events, living; /* an edit is counted as the feed lists it, and a `new` event with its item */
    int64_t bytes;
};

static void verify_id(struct verifier *verifier, uint64_t feed, uint64_t id_hash, uint64_t sequence)
{
    if (tree_number(verifier->txn, &item_ids_tree, KEY(feed, id_hash)) == sequence)
        verify_expect(verifier, &item_ids_tree, 1);
    else
        verify_fault(verifier, "an id of item %" PRIu64 " does not lead to it", sequence);
}

static void verify_item(struct census *census, const struct activity *activity, const struct item *item)
{
    struct verifier *verifier = census->verifier;
    uint64_t sequence = item->sequence;
    if (!item_fields_load(&census->fields, verifier->txn, item) ||
        item_repair_is_wanted(verifier->txn, sequence))
        verify_fault(verifier,
                     "item %" PRIu64 "-%016" PRIx64 " of feed %" PRIu64
                     " is damaged; the next poll that lists it stores it again",
                     item->feed, item->id_hash, item->feed);
    uint64_t listed;
    if (sequence > pruning_get(verifier->txn, item->feed).pruned &&
        !(event_log_of_feed(verifier->txn, item->feed, sequence - 1, true, &listed, 1) && listed == sequence))
        verify_fault(verifier, "item %" PRIu64 " is not listed by its feed", sequence);
    census->events++;
    struct extent body = blob_measure(verifier->txn, &bodies_tree, sequence);
    verify_expect(verifier, &bodies_tree, body.rows);
    census->bytes += (int64_t)body.size;
    census->living += !item->deleted;

    if (item->alias)
        verify_id(verifier, item->feed, item->alias, sequence);
    if (!activity->tail_count || sequence < tail_sequence(activity->tail[0])) {
        verify_id(verifier, item->feed, item->id_hash, sequence);
        verify_row(verifier, &fallback_keys_tree,
                   FALLBACK_KEY_KEY(item->feed, version_key(&item->version), sequence), "item", sequence);
    } else if (feed_index_find_by_id(verifier->txn, item->feed, activity, item->id_hash) != sequence) {
        verify_fault(verifier, "the id of item %" PRIu64 " does not lead to it", sequence);
    }
    struct span span;
    int64_t published = item->version.published;
    if (published != DATE_ABSENT && event_log_span(verifier->txn, sequence, &span) &&
        (published < span.earliest || published > span.latest))
        verify_fault(verifier, "item %" PRIu64 " lies outside the dates of its span", sequence);
}

/* Each item is checked at its last event, which is kept for as long as the item is. */
static void verify_feed_log(struct census *census, uint64_t feed)
{
    struct verifier *verifier = census->verifier;
    struct txn *txn = verifier->txn;
    struct activity activity;
    activity_get(txn, feed, &activity);
    census->bytes = 0;
    uint64_t living_before = census->living, sequences[256], from = 0, pruned = pruning_get(txn, feed).pruned;
    for (size_t count; (count = event_log_of_feed(txn, feed, from, true, sequences, COUNT_OF(sequences)));) {
        struct event event;
        struct item item;
        for (size_t i = 0; i < count; from = sequences[i++]) {
            bool is_kept = event_log_get(txn, sequences[i], &event, &item);
            if (!is_kept && sequences[i] <= pruned)
                continue;
            if (!is_kept && sequences[i] > from) {
                verify_fault(verifier,
                             "the item of event %" PRIu64 " of feed %" PRIu64 " is damaged or missing",
                             sequences[i], feed);
                continue;
            }
            if (sequences[i] <= from || event.feed != feed) {
                verify_fault(verifier, "feed %" PRIu64 " lists event %" PRIu64 " wrongly", feed,
                             sequences[i]);
                return;
            }
            census->events += event_is_edit(&event);
            if (event_has_item(&event) && item.last_sequence == event.sequence)
                verify_item(census, &activity, &item);
        }
    }
    verify_count(verifier, arena_format(txn_arena(txn), "items of feed %" PRIu64, feed),
                 activity.counts.items, census->living - living_before);
    if (!verifier->unfinished[activity_tree.number])
        verify_count(verifier, arena_format(txn_arena(txn), "bytes of feed %" PRIu64, feed),
                     (uint64_t)activity.counts.bytes, (uint64_t)census->bytes);
    if (!tree_get(txn, &feeds_tree, KEY(feed), NULL))
        verify_fault(verifier, "there are items of feed %" PRIu64 ", which does not exist", feed);
}

static void verify_seen_ids(struct verifier *verifier)
{
    struct seen_id seen_id;
    for (struct scan scan = scan_of(verifier->txn, &seen_ids_tree, NO_KEY);
         verify_next(&scan) && seen_id_get(verifier->txn, key_number(scan.row.key, 0), &seen_id);) {
        uint64_t sequence = seen_id.sequence;
        verify_id(verifier, seen_id.feed, seen_id.id_hash, sequence);
        if (seen_id.alias)
            verify_id(verifier, seen_id.feed, seen_id.alias, sequence);
        if (sequence < FIRST_EARLY_TOMBSTONE)
            verify_row(verifier, &fallback_keys_tree,
                       FALLBACK_KEY_KEY(seen_id.feed, seen_id_key(&seen_id), sequence), "pruned item",
                       sequence);
        verify_row(verifier, &seen_ids_due_tree, KEY((uint64_t)seen_id.due_at, sequence), "pruned item",
                   sequence);
    }
}

void event_log_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    struct census census = {.verifier = verifier};
    for (struct scan scan = scan_of(txn, &activity_tree, NO_KEY); verify_next(&scan);)
        verify_feed_log(&census, key_number(scan.row.key, 0));
    item_fields_free(&census.fields);
    verify_seen_ids(verifier);

    const struct totals *totals = txn_totals(txn);
    verify_count(verifier, "events", tree_count(txn, &event_log_tree),
                 census.events + tree_count(txn, &feed_events_tree));
    verify_count(verifier, "items", totals->items, census.living);
    VERIFY_NO_STRAYS(verifier, &bodies_tree, &item_ids_tree, &fallback_keys_tree, &seen_ids_due_tree);
}
