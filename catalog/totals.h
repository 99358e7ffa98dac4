/* Status pages and metrics need counts that would be slow to find by a scan. Every commit keeps these
 * totals true, along with statistics in ten-minute buckets. Any thread may read them from its
 * transaction. */
#pragma once

#include "catalog/feed.h"
#include "catalog/history_entry.h"
#include "storage/store.h"

#define STATS_PERIOD (10 * MINUTE)
#define STATS_KEPT (7 * DAY)

enum {
    DELAY_BUCKETS = 20,
};

/* How an item came. The store keeps these numbers. */
enum item_via {
    VIA_POLL,
    VIA_PUSH,
    VIAS,
};

/* What happened in one period. */
struct stats_bucket {
    int64_t start;
    uint64_t items[VIAS]; /* new ones, backfill aside */
    uint64_t backfill;
    uint64_t successes[HISTORY_KINDS], failures[HISTORY_KINDS];
    /* From publication to arrival. Bucket n counts delays under 2^n seconds; the last, all that are longer.
     */
    uint64_t delays[VIAS][DELAY_BUCKETS];
};

struct totals {
    uint64_t head;   /* the log's last sequence; 0 while it is empty */
    uint64_t pruned; /* the last sequence that retention removed */
    uint64_t items;
    uint64_t feeds, failing_feeds, feeds_by_state[PUSH_STATES]; /* listed ones */

    /* The last id given out. */
    uint64_t last_feed, last_subscription, last_lease, last_token, last_webhook, last_seen_id, last_history;

    struct stats_bucket bucket; /* the latest period in which anything happened */
};

/* Inside a command, changes to it are saved with the transaction. */
struct totals *txn_totals(struct txn *txn);

/* The first period after `start` in which anything happened. */
bool stats_buckets_next(struct txn *txn, int64_t start, struct stats_bucket *bucket);

/* Inside a command. */
struct stats_bucket *stats_current(struct txn *txn);
void stats_count_item(struct txn *txn, int64_t published, bool backfill, enum item_via via);

struct codec;
void totals_layout(struct codec *codec, void *value);
