/* Finds the events of a few feeds without reading the whole log, by merging the feeds' own lists in log
 * order. Listing a subscriber's feeds may cost more than reading the log itself, so they are gathered a few
 * at a time, whenever the log has yielded an event of some other feed, and the merge takes over once it has
 * them all. Either way a page costs at most a small multiple of the better choice. A merge lives in the arena
 * of its walk's transaction. */
#pragma once

#include "catalog/subscriptions.h"
#include "search/walk.h"

struct feed_merge {
    struct walk *walk;
    enum {
        MERGE_GATHERING,
        MERGE_GATHERED,
        MERGE_RUNNING,
    } state;
    uint64_t position; /* in the selection */
    uint64_t *feeds;
    struct feed_iterator **heap; /* by next rank */
    size_t count;
};

struct feed_merge feed_merge_of_feed(struct walk *walk, uint64_t feed);

/* Gathers a few more of the selection's feeds into a merge that began zeroed but for its walk. */
void feed_merge_gather(struct feed_merge *merge, struct selection selection);

/* The first rank from this one on that belongs to one of the feeds; `rank` itself until the merge runs. */
uint64_t feed_merge_seek(struct feed_merge *merge, uint64_t rank);
