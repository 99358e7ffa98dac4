#include "search/postings.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    EFFORT_PER_BLOCK = 4,
    POSTINGS_PER_EFFORT = 256,
    SORTED_POSTINGS_PER_EFFORT = 16,
    MARKED_BYTES_PER_EFFORT = 2048,
    FIRST_FROM_MEMTABLE = 128, /* enough for the usual page */
    /* A prefix's common words are each followed by a cursor, and the postings of the rest are sorted. If
     * those are too many, the prefix is so common that reading the items is quicker. */
    LONG_LIST = 256, /* bytes */
    MOST_COMMON_TERMS = 16,
    MOST_SORTED_POSTINGS = 16384,
};

struct term_postings {
    struct run_cursor cursor;
    uint64_t rank; /* the next one; 0 before the first seek */
};

/* The postings of the terms in one run. */
struct run_postings {
    const struct run *run;
    uint64_t rank; /* nothing lies before it */
    bool exact;    /* and the run has been asked: a posting may lie on it */
    bool is_crowded;
    struct term_postings *common;
    size_t common_count;
    struct ranks sorted;
};

struct ranks ranks_of_unsorted(struct walk *walk, struct sequences *sequences)
{
    sequences_normalise(sequences, 0);
    walk->effort -= (int64_t)(sequences->count / POSTINGS_PER_EFFORT);
    return ranks_of(walk, sequences->values, sequences->count);
}

void ranks_mark(const struct walk *walk, struct ranks ranks, struct bitmap bitmap)
{
    for (size_t i = 0; i < ranks.count; i++)
        bitmap_add(bitmap, walk_flip(walk, ranks.values[i]));
}

void postings_open(struct postings *postings, struct index_view *view, struct term_range terms)
{
    struct walk *walk = view->walk;
    struct arena *arena = txn_arena(walk->txn);
    const struct manifest *manifest = &view->index_txn.manifest;
    *postings = (struct postings){view, terms, .unread = memtable_read(&view->search->memtable, arena, terms),
                                  .runs = ARENA_NEW(arena, struct run_postings, manifest->run_count)};

    /* In the order that the walk meets them, so that a near posting saves looking in the later runs. */
    for (size_t i = 0; i < manifest->run_count; i++) {
        const struct run *run = &manifest->runs[walk->forward ? i : manifest->run_count - 1 - i];
        postings->runs[i].run = run;
        postings->runs[i].rank = walk_flip(walk, walk->forward ? run->least : run->greatest);
    }
}

static void read_memtable(struct postings *postings, size_t most)
{
    struct index_view *view = postings->view;
    struct search *search = view->search;
    struct sequences sequences = {0};
    pthread_mutex_lock(&search->lock);
    if (search->emptyings == view->emptyings) {
        memtable_take(&search->memtable, &postings->unread, most, &sequences);
    } else {
        view->has_lost_memtable = true;
        postings->unread = (struct memtable_reader){0};
    }
    pthread_mutex_unlock(&search->lock);

    struct ranks read = postings->read;
    for (size_t i = 0; i < read.count; i++)
        sequences_add(&sequences,
                      walk_flip(view->walk, read.values[view->walk->forward ? i : read.count - 1 - i]));
    postings->read = postings->ahead = ranks_of_unsorted(view->walk, &sequences);
    free(sequences.values);
}

/* Reads on until no unread posting can lie between `rank` and the first that is known. */
static uint64_t seek_memtable(struct postings *postings, uint64_t rank)
{
    const struct walk *walk = postings->view->walk;
    for (;;) {
        uint64_t found = ranks_seek(&postings->ahead, rank), ceiling = postings->unread.ceiling;
        if (!ceiling || ceiling < (walk->forward ? rank : walk_flip(walk, found)))
            return found;
        read_memtable(postings, GREATER(postings->read.count, FIRST_FROM_MEMTABLE));
    }
}

static void add_common_term(struct index_view *view, struct run_postings *run, uint64_t term)
{
    run->common =
        arena_extend(txn_arena(view->walk->txn), run->common, run->common_count, sizeof *run->common);
    run->common[run->common_count++] = (struct term_postings){.cursor = {.run = run->run->id, .term = term}};
}

static void open_range(struct index_view *view, struct run_postings *run, struct term_range terms)
{
    struct sequences sequences = {0};
    struct run_reader reader = run_read(&view->index_txn, run->run->id, terms.first);
    while (reader.term <= terms.last && sequences.count <= MOST_SORTED_POSTINGS) {
        bool may_go_on = !reader.block.data.size; /* in the next block */
        if ((reader.list.size >= LONG_LIST || may_go_on) && run->common_count < MOST_COMMON_TERMS) {
            add_common_term(view, run, reader.term);
            reader = run_read(&view->index_txn, run->run->id, reader.term + 1);
        } else {
            run_take(&reader, &sequences);
        }
    }
    run->is_crowded = sequences.count > MOST_SORTED_POSTINGS;
    if (!run->is_crowded) {
        view->walk->effort -= (int64_t)(EFFORT_PER_BLOCK * (1 + run->common_count) +
                                        sequences.count / SORTED_POSTINGS_PER_EFFORT);
        run->sorted = ranks_of_unsorted(view->walk, &sequences);
    }
    free(sequences.values);
}

static uint64_t seek_term(struct index_view *view, struct term_postings *term, uint64_t rank)
{
    if (term->rank >= rank)
        return term->rank;
    struct walk *walk = view->walk;
    const char *list = term->cursor.list.data;
    uint64_t found = run_seek(&term->cursor, &view->index_txn, walk_flip(walk, rank), walk->forward);
    walk->effort -= term->cursor.list.data == list ? 0 : EFFORT_PER_BLOCK;
    return term->rank = found ? walk_flip(walk, found) : RANK_END;
}

static uint64_t seek_run(struct index_view *view, struct run_postings *run, struct term_range terms,
                         uint64_t rank)
{
    struct walk *walk = view->walk;
    if (rank > walk_flip(walk, walk->forward ? run->run->greatest : run->run->least))
        return RANK_END;
    if (!run->exact && terms.first == terms.last)
        add_common_term(view, run, terms.first);
    else if (!run->exact)
        open_range(view, run, terms);
    if (run->is_crowded)
        return GREATER(rank, run->rank);
    uint64_t nearest = ranks_seek(&run->sorted, rank);
    for (size_t i = 0; i < run->common_count; i++) {
        uint64_t found = seek_term(view, &run->common[i], rank);
        nearest = LESSER(nearest, found);
    }
    return nearest;
}

uint64_t postings_seek(struct postings *postings, uint64_t rank)
{
    if (postings->rank >= rank)
        return postings->rank;
    postings->rank = seek_memtable(postings, rank);
    for (size_t i = 0; i < postings->view->index_txn.manifest.run_count; i++) {
        struct run_postings *run = &postings->runs[i];
        if (run->rank < rank || (!run->exact && run->rank < postings->rank)) {
            run->rank = seek_run(postings->view, run, postings->terms, rank);
            run->exact = true;
        }
        postings->rank = LESSER(postings->rank, run->rank);
    }
    return postings->rank;
}

void postings_mark(struct postings *postings, struct bitmap bitmap, int64_t reserve)
{
    struct index_view *view = postings->view;
    struct walk *walk = view->walk;
    if (postings->unread.ceiling)
        read_memtable(postings, SIZE_MAX);
    ranks_mark(walk, postings->read, bitmap);
    for (size_t i = 0, bytes = 0; i < view->index_txn.manifest.run_count && walk->effort > reserve; i++) {
        struct run_reader reader =
            run_read(&view->index_txn, postings->runs[i].run->id, postings->terms.first);
        for (walk->effort--; reader.term <= postings->terms.last && walk->effort > reserve;) {
            bytes += reader.list.size;
            run_mark(&reader, bitmap);
            walk->effort -= (int64_t)(bytes / MARKED_BYTES_PER_EFFORT);
            bytes %= MARKED_BYTES_PER_EFFORT;
        }
    }
}
