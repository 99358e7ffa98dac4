/* Reads the postings of a term, or of a prefix's range of terms, from the memtable and from every run as one
 * list, and only as far as a walk gets. It lives in the arena of the walk's transaction. For search/ only. */
#pragma once

#include "search/internal.h"
#include "search/walk.h"

/* The index as one query opened it. */
struct index_view {
    struct search *search;
    struct walk *walk;
    struct index_txn index_txn;
    uint64_t emptyings;     /* the search's, at that time */
    bool has_lost_memtable; /* it became a run that `index_txn` does not see */
};

/* Then nothing that postings have told may be used. */
static inline bool index_view_has_failed(const struct index_view *view)
{
    return view->index_txn.failure || view->has_lost_memtable;
}

struct postings {
    struct index_view *view;
    struct term_range terms;
    uint64_t rank; /* the next one; 0 before the first seek */
    struct memtable_reader unread;
    struct ranks read, ahead; /* all that have been read from the memtable, and those from `rank` on */
    struct run_postings *runs;
};

/* Call with the search's `lock` held. */
void postings_open(struct postings *postings, struct index_view *view, struct term_range terms);

/* The first posting from this rank on, or an earlier rank where one may lie. Ranks must not fall. */
uint64_t postings_seek(struct postings *postings, uint64_t rank);

/* Adds all of them to the bitmap, unless the walk's effort falls to `reserve` first. */
void postings_mark(struct postings *postings, struct bitmap bitmap, int64_t reserve);

/* Sorts them first, which is charged to the walk. */
struct ranks ranks_of_unsorted(struct walk *walk, struct sequences *sequences);

void ranks_mark(const struct walk *walk, struct ranks ranks, struct bitmap bitmap);
