/* Takes a feed's events out of the log, oldest first, for retention and for erasure. Most feeds are pruned as
 * far as the whole log is. One with a rule of its own, or with items that were spared, is pruned further or
 * less far, and has a record that says how far. */
#pragma once

#include "catalog/activity.h"
#include "items/event_log.h"

struct feed_pruning {
    uint64_t feed;
    bool is_stored;
    uint64_t pruned; /* the feed's events up to this one are gone */
    int64_t due_at;  /* when the next one is; 0: not until the feed changes */
};

/* Any thread may call these. */
struct feed_pruning pruning_get(struct txn *txn, uint64_t feed);
bool pruning_oldest_event(struct txn *txn, uint64_t feed, struct event *event, struct item *item);

/* Inside a command. */

/* Stores or deletes the record, as `is_stored` says. */
void pruning_put(struct txn *txn, struct feed_pruning pruning);

/* Removes the feed's oldest event, and with an item's last event the item, which leaves a seen id. The caller
 * moves `pruned` on. */
void pruning_remove(struct txn *txn, const struct event *event, const struct item *item);

/* For the schema. */
void pruning_verify(struct verifier *verifier);
