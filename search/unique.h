/* The filter `unique` leaves out an item that repeats an earlier one of another feed, if that passes the same
 * filter: by its link, or as a story by its title. The search for that one may take several calls of a query.
 * It runs on its plan's thread. */
#pragma once

#include "search/query_plan.h"

/* What an undecided search has ruled out, so that the next call goes on from there. It starts zeroed, and
 * must be zeroed again if the filter changes. */
struct unique_progress {
    uint64_t item, writes; /* the item that it is about, and its item_writes() */
    size_t link;           /* the one of its links and stories that is being looked up */
    struct link_position position;
};

/* For the event that query_plan_admits() has just let through. */
enum query_verdict unique_judge(struct query_plan *plan, struct unique_progress *progress);
