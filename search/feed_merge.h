/* Finds the events of a few feeds without reading the whole log, by merging the feeds' own lists in log
 * order. Listing a subscriber's feeds may cost more than reading the log itself, so they are gathered a few
 * at a time, whenever the log has yielded an event of some other feed, and the merge takes over once it has
 * them all. Either way a page costs at most a small multiple of the better choice. A merge lives in the arena
 * of its walk's transaction. */
#pragma once

#include "items/filter.h"
#include "search/walk.h"

struct feed_merge {
    struct walk *walk;
    const struct filter *filter;
    enum {
        MERGE_GATHERING,
        MERGE_GATHERED,
        MERGE_RUNNING,
    } state;
    struct filter_position position;
    uint64_t *feeds;
    struct feed_iterator **heap; /* by next rank */
    size_t count;
};

/* Feeds that the filter names are gathered at once. */
struct feed_merge feed_merge_open(struct walk *walk, const struct filter *filter);

/* Gathers a few more of the filter's feeds. */
void feed_merge_gather(struct feed_merge *merge);

/* The first rank from this one on that belongs to one of the feeds; `rank` itself until the merge runs. */
uint64_t feed_merge_seek(struct feed_merge *merge, uint64_t rank);
