/* Finds a feed's events, and its items by id or by fallback key. Writing these indexes for every item would
 * scatter pages over each commit, so the latest events wait in the tail of the feed's activity record, and
 * enter the indexes together once TAIL_EVENTS have gathered. Lookups read both places. */
#pragma once

#include "catalog/activity.h"
#include "items/item.h"
#include "storage/store.h"

/* Inside a command. */

/* Adds the item's latest event to the tail, which is flushed when it is full. */
void feed_index_add_event(struct txn *txn, struct activity *activity, const struct item *item);

/* Writes the tail into the feed's indexes and empties it. The caller puts the activity. */
void feed_index_flush(struct txn *txn, uint64_t feed, struct activity *activity);

/* Takes an event out of the feed's list. The caller puts the activity. */
void feed_index_remove_event(struct txn *txn, uint64_t feed, struct activity *activity, uint64_t sequence);

/* Lists a `new` event in its feed's log, unless it is listed already. */
void feed_index_relist(struct txn *txn, uint64_t feed, uint64_t sequence);

/* The fallback key of an item or a seen id changes. Call this before storing it. */
void feed_index_move(struct txn *txn, uint64_t feed, struct activity *activity, uint64_t sequence,
                     struct fallback_key from, struct fallback_key to);

/* How far feed_index_walk() has got. It starts zeroed. */
struct index_place {
    struct fallback_key key;
    uint64_t sequence;
};

/* All the feed's items and seen ids, a few at a time: first the undated ones, then the latest dates. */
size_t feed_index_walk(struct txn *txn, uint64_t feed, struct index_place *place, uint64_t *sequences,
                       size_t capacity);

/* The rest may be called on any snapshot. */

static inline uint64_t tail_sequence(uint64_t entry)
{
    return entry >> 16;
}

/* The sequence of the feed's item or seen id that has this id hash or alias, or 0. */
uint64_t feed_index_find_by_id(struct txn *txn, uint64_t feed, const struct activity *activity,
                               uint64_t id_hash);

/* The same for a fallback key: at most `capacity`, newest first. */
size_t feed_index_find_by_fallback(struct txn *txn, uint64_t feed, const struct activity *activity,
                                   struct fallback_key fallback_key, uint64_t *sequences, size_t capacity);

/* These two leave out the items that are still in the tail. They find those of one date, and those with the
 * latest dates. */
size_t feed_index_find_by_date(struct txn *txn, uint64_t feed, int64_t date, uint64_t *sequences,
                               size_t capacity);
size_t feed_index_find_latest_dated(struct txn *txn, uint64_t feed, uint64_t *sequences, size_t capacity);

#define FALLBACK_KEY_KEY(feed, fallback_key, sequence)                                                       \
    KEY(feed, (uint64_t)(fallback_key).date, (fallback_key).hash, sequence)
