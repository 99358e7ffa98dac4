/* Puts a filter's items in the order of their dates, newest first, without reading those that a page does not
 * reach. It takes the cheapest of four sources that the effort allows: all hits of a search, key or link,
 * sorted; a merge of the filter's feeds, each in date order; all feeds' items in date order; or, for a search
 * with many hits, the dates in the index's runs, sifted by a bitmap of the hits. A timeline belongs to its
 * plan, and lives in that transaction. */
#pragma once

#include "search/index/bitmap.h"
#include "search/query_plan.h"

/* Of two items with one date, the later arrival comes first. */
struct timeline_position {
    int64_t date;
    uint64_t sequence;
};

#define TIMELINE_START ((struct timeline_position){INT64_MAX, UINT64_MAX})

struct timeline {
    struct query_plan *plan;
    struct timeline_position reached;
    struct timeline_source *heap; /* the newest first */
    size_t count, capacity;
    struct bitmap hits; /* the items that may match the search; NULL words if they are not known */
    uint64_t *groups;   /* with `since`: the feeds whose postdated items are still to be added */
    size_t group_count;
};

/* For the items after `reached`. The plan walks backwards, and is not open yet. False if it needs a patient
 * walk, or a later snapshot. */
bool timeline_open(struct timeline *timeline, struct query_plan *plan, struct timeline_position reached,
                   size_t page_size);

/* Moves `reached` on, at most to the next item that may pass. False at the end. */
bool timeline_next(struct timeline *timeline);

/* Whether `reached` is the place of an item that the plan admits. If so, the plan has loaded it. */
bool timeline_admits(struct timeline *timeline);

/* A position as `next` gives it out, and as `before` takes it. */
const char *timeline_position_text(struct arena *arena, struct timeline_position position);
bool timeline_read_position(struct bytes text, struct timeline_position *position);
