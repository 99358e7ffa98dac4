#include "search/feed_set.h"

#include <stdlib.h>

enum {
    FEEDS_PER_STEP = 4,
};

static int compare_feeds(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

void feed_set_grow(struct feed_set *set, struct walk *walk, const struct filter *filter)
{
    if (!filter_names_feeds(filter) && !filter->selection_count)
        return;
    for (size_t i = 0; i < FEEDS_PER_STEP && !set->is_whole; i++, walk->effort--) {
        uint64_t feed = filter_next_feed(filter, walk->txn, &set->position);
        set->feeds = arena_extend(txn_arena(walk->txn), set->feeds, set->count, sizeof feed);
        set->feeds[set->count++] = feed ? feed : FEED_SET_END;
        set->is_whole = !feed;
        if (set->is_whole)
            qsort(set->feeds, set->count, sizeof feed, compare_feeds);
    }
}

uint64_t feed_set_seek(const struct feed_set *set, uint64_t feed)
{
    if (!set->is_whole)
        return feed;
    size_t low = 0, high = set->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->feeds[middle] < feed)
            low = middle + 1;
        else
            high = middle;
    }
    return set->feeds[low];
}
