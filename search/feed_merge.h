/* The events of a set of feeds, merged in log order. Finding a subscriber's feeds may cost more than reading
 * the log itself, so they are gathered a few at a time, each time that the log has yielded another feed's
 * event; the merge leads the walk once it has them all. Either way a page costs at most a small multiple of
 * what the better choice would have. It lives in the walk's transaction. */
#pragma once

#include "catalog/subscriptions.h"
#include "search/walk.h"

struct feed_merge {
    struct walk *walk;
    enum {
        MERGE_GATHERING,
        MERGE_GATHERED,
        MERGE_WOVEN,
    } state;
    uint64_t position; /* in the selection */
    uint64_t *feeds;
    struct feed_iterator **heap; /* by next place */
    size_t count;
};

struct feed_merge feed_merge_of_feed(struct walk *walk, uint64_t feed);

/* Gathers a few more of the selection's feeds into a merge that began zeroed but for its walk. */
void feed_merge_gather(struct feed_merge *merge, struct selection selection);

/* While it is gathering, every place is worth a look. */
uint64_t feed_merge_seek(struct feed_merge *merge, uint64_t place);
