/* The rows of a link are shared by all tenants, and a lookup should pass over those of feeds that its filter
 * cannot show. Listing a filter's feeds costs more than most lookups do, so the list grows a little with each
 * row that was read in vain. Once it is whole, others' rows cost no more than the filter's own feeds do. A
 * set belongs to its walk's thread, and lives in the arena of that transaction. */
#pragma once

#include "items/filter.h"
#include "search/walk.h"

#define FEED_SET_END UINT64_MAX

/* A zeroed one is ready. */
struct feed_set {
    struct filter_position position;
    uint64_t *feeds; /* rising, once it is whole */
    size_t count;
    bool is_whole;
};

/* Lists a few more of the filter's feeds. The set of a filter that takes any feed is never whole. */
void feed_set_grow(struct feed_set *set, struct walk *walk, const struct filter *filter);

/* The first feed from this one on that the set does not rule out, or FEED_SET_END. */
uint64_t feed_set_seek(const struct feed_set *set, uint64_t feed);
