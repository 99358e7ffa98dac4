/* Chooses which events a query has to look at. Each index that suits the filter rules out
 * stretches of the log: the spans' dates, the feeds' own lists, the items that a key or link names, and the
 * search index. A plan belongs to one call of a query, and lives in its transaction. */
#pragma once

#include "search/feed_merge.h"
#include "search/lookup.h"

struct query_plan {
    struct walk walk;
    const struct filter *filter;
    struct search *search;      /* or NULL */
    struct loaded_event loaded; /* the event that query_plan_admits() was last asked about */

    struct feed_merge merge;
    struct finder *finder; /* or NULL */
    struct lookup *lookup; /* NULL until it is needed */
    uint64_t admitted;     /* the last rank of the span that was last found to hold possible matches */
    uint64_t next_item;    /* how far the indexes have got, which may be past a feed event */
    bool is_at_hole;       /* the last event that was asked for is gone, and so may be many more */
    struct ranks named;    /* the events of the items that a key or link names; NULL values if not known */
    struct loaded_event earlier; /* for `unique` */
    struct feed_set feeds;       /* for lookups by link */
};

/* Set `walk`, `filter`, `search` and `loaded.cache`, and zero the rest. Prepares query_plan_seek() for ranks
 * from `first` on. */
void query_plan_open(struct query_plan *plan, uint64_t first);

/* Also for a plan that was not opened. */
void query_plan_close(struct query_plan *plan);

/* The first rank that no index rules out, or as far as they get with the effort that is left. */
uint64_t query_plan_seek(struct query_plan *plan, uint64_t rank);

/* Opens it the first time. NULL if that takes more effort than is left or a later snapshot, or if the index
 * has proved damaged. */
struct lookup *query_plan_lookup(struct query_plan *plan);

/* Loads the event, and tests it by all that needs none of its text. */
bool query_plan_admits(struct query_plan *plan, uint64_t sequence);

/* See finder_facts(). */
struct phrase_facts query_plan_facts(struct query_plan *plan, uint64_t sequence);

enum query_verdict {
    QUERY_PASSES,
    QUERY_FAILS,
    QUERY_UNDECIDED, /* `unique` needs more effort than is left: end the call, and ask again in the next */
};

/* Takes the cost of reading the event's text, if that was needed, off the walk's effort. */
void query_plan_charge_for_text(struct query_plan *plan, const struct loaded_event *loaded);
