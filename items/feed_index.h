/* All that an ordinary push changes about its feed is one small record: the feed's counts, its latest pushes
 * and its latest events. Scattered pages set the price of a commit, so the feed's indexes (its events, and
 * its items by name and by fallback_key) are written only when TAIL_EVENTS have gathered here. Lookups read
 * both.
 */
#pragma once

#include "catalog/feed.h"
#include "items/item.h"
#include "storage/store.h"

enum {
    TAIL_EVENTS = 32,
};

struct activity {
    struct feed_activity counts;
    struct bytes pushes; /* history's ring of successful pushes */
    size_t tail_count;
    /* An event's sequence above 16 bits: for a `new` one, a byte each of its item's name and fallback_key. */
    uint64_t tail[TAIL_EVENTS];
};

/* All zero for a feed that has none yet. */
void activity_get(struct txn *txn, uint64_t feed, struct activity *activity);

/* Inside a command. */
void activity_put(struct txn *txn, uint64_t feed, const struct activity *activity);

/* A valid push has come, with or without items. */
void activity_note_push(struct txn *txn, uint64_t feed);

/* Adds the item's latest event to the tail, which is flushed when it is full. */
void activity_add_event(struct txn *txn, struct activity *activity, const struct item *item);

/* Writes the tail into the feed's indexes and empties it. The caller puts the activity. */
void activity_flush(struct txn *txn, uint64_t feed, struct activity *activity);

/* For reading, too. */

static inline uint64_t tail_sequence(uint64_t entry)
{
    return entry >> 16;
}

/* The sequence of the feed's item or seen_id that goes by that name, or 0. */
uint64_t activity_find_by_id(struct txn *txn, uint64_t feed, const struct activity *activity, uint64_t name);

/* The same for a fallback_key: at most `capacity`, none of them above `last`. */
size_t activity_find_by_fallback(struct txn *txn, uint64_t feed, const struct activity *activity,
                                 struct fallback_key fallback_key, uint64_t last, uint64_t *sequences,
                                 size_t capacity);

#define FALLBACK_KEY_KEY(feed, fallback_key, sequence)                                                       \
    KEY(feed, (uint64_t)(fallback_key).date, (fallback_key).hash, sequence)
