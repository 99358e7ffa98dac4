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
    LAST_MIGRATION = 4, /* see cli/schema/migration.h */
};

/* How an item came. The store keeps these numbers. */
enum item_via {
    VIA_POLL,
    VIA_PUSH,
    VIA_IMPORT, /* from an archive: it only adds what a feed lacks, as backfill */
    VIAS,
    NEWS_VIAS = VIA_IMPORT, /* those that statistics count, since they can bring news */
};

/* What happened in one period. */
struct stats_bucket {
    int64_t start;
    uint64_t items[NEWS_VIAS]; /* new ones, backfill aside */
    uint64_t backfill;
    uint64_t successes[HISTORY_KINDS], failures[HISTORY_KINDS];
    /* From publication to arrival. Bucket n counts delays under 2^n seconds; the last, all that are longer.
     */
    uint64_t delays[NEWS_VIAS][DELAY_BUCKETS];
};

/* How the store notices that the clock has gone back, or has leapt ahead. */
struct clock_marks {
    int64_t latest;             /* the latest time at which anything happened */
    int64_t stepped_back_at;    /* when a command last found the clock behind that */
    uint64_t stepped_back_head; /* the log's head then: the events up to it came no later */
    uint64_t steps_back,
        rewinds; /* how often that happened, and after how many of them the stored times were rewound */
    /* A leap is a gap of over a day between two commands. Both times are 0 once it has settled, or once the
     * clock has returned. */
    int64_t leapt_from, leapt_at;
};

struct totals {
    uint64_t head;              /* the log's last sequence; 0 while it is empty */
    uint64_t pruned;            /* the last event of an item that keep-days removed */
    uint64_t pruned_feed_event; /* the same for those without one, which most consumers do not miss */
    uint64_t metadata_changes;  /* while it stays the same, so does every feed's title */
    uint64_t alterations;       /* while it stays the same, events are only added, and no item changes */
    uint64_t examined;          /* the last that it looked at, if that is later: the rest were spared */
    uint64_t items;
    uint64_t feeds, failing_feeds, feeds_by_state[PUSH_STATES]; /* listed ones */

    uint64_t purges; /* how often authors_note_purge() has been called */

    /* What the migration has done, or has left to its jobs. */
    uint64_t migrated_to;
    bool counts_bytes;

    /* The last id given out. */
    uint64_t last_feed, last_subscription, last_lease, last_token, last_webhook, last_seen_id, last_history;

    struct clock_marks clock;
    struct stats_bucket bucket; /* the latest period in which anything happened */
};

/* Inside a command, changes to it are saved with the transaction. */
struct totals *txn_totals(struct txn *txn);

/* False until this release's first command has committed, which a full disk or a missing quorum can delay.
 * Webhooks and their batches must not be used before that. */
static inline bool totals_are_migrated(const struct totals *totals)
{
    return totals->migrated_to >= LAST_MIGRATION;
}

/* Whether the store holds times that are well after `now`. */
bool totals_are_ahead(const struct totals *totals, int64_t now);

/* How far the clock has leapt ahead, if the new time has not yet stood for `settle`; else 0. */
int64_t totals_unsettled_leap(struct txn *txn, int64_t now, int64_t settle);

/* Whether a command should note the time, so that an idle store is not taken for a stopped one. */
bool totals_need_time(const struct totals *totals, int64_t now);

/* The first period after `start` in which anything happened. */
bool stats_buckets_next(struct txn *txn, int64_t start, struct stats_bucket *bucket);

/* Inside a command. */
void totals_note_time(struct txn *txn);
struct stats_bucket *stats_current(struct txn *txn);
void stats_count_item(struct txn *txn, int64_t published, bool backfill, enum item_via via);

struct codec;
void totals_layout(struct codec *codec, void *value);
