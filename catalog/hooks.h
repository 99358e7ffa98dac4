/* A change in the catalog has consequences in folders above it, which it may not include: a changed feed
 * needs its lease and its plan again. cli/ fills this table, and commands call through it. */
#pragma once

#include "catalog/feed.h"
#include "catalog/policy.h"
#include "storage/tree.h"

struct feed_event;

struct catalog_hooks {
    /* Brings the feed's lease in line with the rest of the feed, and sets `feed->push`. */
    void (*reconcile_lease)(struct txn *txn, struct feed *feed);
    /* Deletes its lease, without a word to the hub. */
    void (*forget_lease)(struct txn *txn, struct feed *feed);
    /* Works out when its oldest item is due to be pruned. */
    void (*reconcile_retention)(struct txn *txn, const struct feed *feed);
    struct poll_plan (*plan_poll)(const struct poll_policy *policy, const struct feed *feed, int64_t now);
    /* A poll has ended, well or not; `found_new` if it found an item that is not backfill. */
    void (*feed_polled)(struct txn *txn, struct feed *feed, bool found_new);
    void (*log_feed_event)(struct txn *txn, const struct feed_event *event);
    /* Whatever the token has made must stop reading items. */
    void (*token_removed)(struct txn *txn, uint64_t token);
    /* Nothing may be remembered of an item that has left the log. It is named by its `new` event. */
    void (*item_removed)(struct txn *txn, uint64_t item);
    /* No batch that waits for delivery may keep anything of the feed, or of the subscriber. */
    void (*feed_erased)(struct txn *txn, uint64_t feed);
    void (*subscriber_purged)(struct txn *txn, const char *name);
};

static inline const struct catalog_hooks *catalog_hooks(const struct txn *txn)
{
    return txn_hooks(txn);
}
