/* Takes a feed's events out of the log, oldest first, for retention and for erasure. An item keeps its `new`
 * event, and so its place in every list, until its last event goes.
 *
 * Most feeds are pruned as far as the whole log is. One with a rule of its own, or with items that were
 * spared, has a record that says how far it is. */
#pragma once

#include "catalog/activity.h"
#include "items/event_log.h"

struct feed_pruning {
    uint64_t feed;
    bool is_stored;
    uint64_t pruned; /* the feed's events up to this one have had their turn */
    int64_t due_at;  /* when there is more to do; 0: not until the feed changes */
};

/* Any thread may call these. */
struct feed_pruning pruning_get(struct txn *txn, uint64_t feed);

/* The event whose turn is next. */
bool pruning_next_event(struct txn *txn, const struct feed_pruning *pruning, struct event *event,
                        struct item *item);

/* The oldest of the feed's items that were spared when their turn came. */
bool pruning_oldest_spared(struct txn *txn, uint64_t feed, struct item *item);

/* Inside a command. */

/* Stores or deletes the record, as `is_stored` says. */
void pruning_put(struct txn *txn, struct feed_pruning pruning);

/* Gives an event its turn, and returns whether anything was removed. An edit goes. If the event is its item's
 * last, so does the item, which leaves a seen id; unless it is to be spared. The caller moves `pruned` on. */
bool pruning_take(struct txn *txn, const struct event *event, const struct item *item, bool spare);

/* Ends the sparing of an item. It goes, unless it has been edited since. */
void pruning_release(struct txn *txn, const struct item *item);

/* For the schema. */
void pruning_verify(struct verifier *verifier);
