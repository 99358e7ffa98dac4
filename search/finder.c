#include "search/finder.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/rewrites.h"
#include "search/internal.h"

#include <stdlib.h>

enum {
    EFFORT_PER_BLOCK = 4,
    POSTINGS_PER_EFFORT = 256,
    SORTED_POSTINGS_PER_EFFORT = 16,
    /* A prefix with more postings than this in a run is so common that reading the items is quicker. */
    MOST_SORTED_POSTINGS = 16384,
};

/* The postings of a range of terms in one run. */
struct run_postings {
    const struct run *run;
    uint64_t rank;            /* nothing lies before it */
    bool exact;               /* and the run has been asked: a posting may lie on it */
    struct run_cursor cursor; /* for one term */
    struct ranks sorted;      /* for several; NULL values if there are too many */
};

/* The same in the memtable and in every run. */
struct postings {
    struct term_range terms;
    uint64_t rank; /* the next one; 0 before the first seek */
    struct ranks memtable;
    struct run_postings *runs;
};

struct finder {
    struct search *search;
    struct walk *walk;
    const struct expression *expression;
    struct index_txn index_txn;
    uint64_t indexed;
    struct postings *phrases[EXPRESSION_MAX_PHRASES]; /* for each of a phrase's terms, unless it is negated */
    struct postings *edits;                           /* NULL unless the walk wants them */
    bool knows_tail;
    struct ranks edited_in_tail; /* items whose words in the index may be out of date */
};

/* Sorts them first. */
static struct ranks to_ranks(struct walk *walk, struct sequences *sequences)
{
    sequences_normalise(sequences, 0);
    walk->effort -= (int64_t)(sequences->count / POSTINGS_PER_EFFORT);
    return ranks_of(walk, sequences->values, sequences->count);
}

static void postings_open(struct finder *finder, struct postings *postings, struct term_range terms)
{
    struct walk *walk = finder->walk;
    struct sequences sequences = {0};
    memtable_get(&finder->search->memtable, terms, &sequences);
    postings->terms = terms;
    postings->memtable = to_ranks(walk, &sequences);
    free(sequences.values);

    /* In the order that the walk meets them, so that a near posting saves looking in the later runs. */
    const struct manifest *manifest = &finder->index_txn.manifest;
    postings->runs = ARENA_NEW(txn_arena(walk->txn), struct run_postings, manifest->run_count);
    for (size_t i = 0; i < manifest->run_count; i++) {
        const struct run *run = &manifest->runs[walk->forward ? i : manifest->run_count - 1 - i];
        postings->runs[i].rank = walk_flip(walk, walk->forward ? run->least : run->greatest);
        postings->runs[i].cursor = (struct run_cursor){.run = run->id, .term = terms.first};
        postings->runs[i].run = run;
    }
}

static uint64_t seek_term(struct finder *finder, struct run_postings *run, uint64_t rank)
{
    struct walk *walk = finder->walk;
    const char *list = run->cursor.list.data;
    uint64_t found = run_seek(&run->cursor, &finder->index_txn, walk_flip(walk, rank), walk->forward);
    walk->effort -= run->cursor.list.data == list ? 0 : EFFORT_PER_BLOCK;
    return found ? walk_flip(walk, found) : RANK_END;
}

static void sort_postings(struct finder *finder, struct run_postings *run, struct term_range terms)
{
    struct sequences sequences = {0};
    struct run_reader reader = run_read(&finder->index_txn, run->run->id, terms.first);
    while (reader.term <= terms.last && sequences.count <= MOST_SORTED_POSTINGS)
        run_take(&reader, &sequences);
    if (sequences.count <= MOST_SORTED_POSTINGS) {
        finder->walk->effort -= EFFORT_PER_BLOCK + (int64_t)(sequences.count / SORTED_POSTINGS_PER_EFFORT);
        run->sorted = to_ranks(finder->walk, &sequences);
    }
    free(sequences.values);
}

static uint64_t seek_range(struct finder *finder, struct run_postings *run, struct term_range terms,
                           uint64_t rank)
{
    struct walk *walk = finder->walk;
    if (rank > walk_flip(walk, walk->forward ? run->run->greatest : run->run->least))
        return RANK_END;
    if (!run->exact)
        sort_postings(finder, run, terms);
    return run->sorted.values ? ranks_seek(&run->sorted, rank) : GREATER(rank, run->rank);
}

static uint64_t postings_seek(struct finder *finder, struct postings *postings, uint64_t rank)
{
    if (postings->rank >= rank)
        return postings->rank;
    postings->rank = ranks_seek(&postings->memtable, rank);
    for (size_t i = 0; i < finder->index_txn.manifest.run_count; i++) {
        struct run_postings *run = &postings->runs[i];
        if (run->rank < rank || (!run->exact && run->rank < postings->rank)) {
            run->rank = postings->terms.first == postings->terms.last
                            ? seek_term(finder, run, rank)
                            : seek_range(finder, run, postings->terms, rank);
            run->exact = true;
        }
        postings->rank = LESSER(postings->rank, run->rank);
    }
    return postings->rank;
}

static void open_postings(struct finder *finder, const struct expression *expression)
{
    if (expression->negated)
        return;
    for (size_t i = 0; i < expression->count; i++)
        open_postings(finder, &expression->parts[i]);
    const struct phrase *phrase = expression->phrase;
    if (!phrase)
        return;
    finder->phrases[phrase->number] =
        ARENA_NEW(txn_arena(finder->walk->txn), struct postings, phrase->term_count);
    for (size_t i = 0; i < phrase->term_count; i++)
        postings_open(finder, &finder->phrases[phrase->number][i], phrase->terms[i]);
}

struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates)
{
    struct finder *finder = ARENA_NEW(txn_arena(walk->txn), struct finder, 1);
    *finder = (struct finder){.search = search, .walk = walk, .expression = expression};
    if (!search_begin_read(search, walk->txn, &finder->index_txn))
        return NULL;
    finder->indexed = search->indexed;
    open_postings(finder, expression);
    if (updates) {
        finder->edits = ARENA_NEW(txn_arena(walk->txn), struct postings, 1);
        postings_open(finder, finder->edits, (struct term_range){TERM_EDIT, TERM_EDIT});
    }
    pthread_mutex_unlock(&search->lock);
    return finder;
}

void finder_close(struct finder *finder)
{
    if (finder)
        search_end_read(finder->search, &finder->index_txn);
}

/* Finds the items that unindexed events have edited. False if that takes half of the effort left. */
static bool read_tail(struct finder *finder)
{
    struct walk *walk = finder->walk;
    const struct totals *totals = txn_totals(walk->txn);
    struct sequences items = {0};
    int64_t reserve = walk->effort / 2;
    uint64_t sequence = GREATER(finder->indexed, event_log_start(finder->walk->txn)) + 1;
    for (bool first = true; sequence <= totals->head && walk->effort-- > reserve; sequence++, first = false) {
        struct span span;
        struct event event;
        if ((first || sequence % SPAN_EVENTS == 0) && event_log_span(walk->txn, sequence, &span) &&
            !span.has_edits) {
            sequence |= SPAN_EVENTS - 1;
        } else if (event_log_get(walk->txn, sequence, &event, NULL) && event_is_edit(&event)) {
            *sequences_reserve(&items, 1) = event.item;
            items.count++;
        }
    }
    struct rewrite rewrite = {finder->indexed + 1, 0};
    bool more_rewrites;
    while ((more_rewrites = rewrites_next(walk->txn, &rewrite)) && walk->effort-- > reserve) {
        *sequences_reserve(&items, 1) = rewrite.item;
        items.count++;
    }
    finder->edited_in_tail = to_ranks(walk, &items);
    free(items.values);
    return sequence > totals->head && !more_rewrites;
}

/* Where the index, as far as it goes, puts the next match at the earliest. */
static uint64_t seek_expression(struct finder *finder, const struct expression *expression, uint64_t rank)
{
    if (expression->negated)
        return rank;
    if (expression->kind == EXPRESSION_ANY) {
        uint64_t nearest = RANK_END;
        for (size_t i = 0; i < expression->count; i++) {
            uint64_t found = seek_expression(finder, &expression->parts[i], rank);
            nearest = LESSER(nearest, found);
        }
        return nearest;
    }
    for (size_t i = 0; i < expression->count; i++)
        rank = seek_expression(finder, &expression->parts[i], rank);
    const struct phrase *phrase = expression->phrase;
    for (size_t i = 0; phrase && i < phrase->term_count; i++)
        rank = postings_seek(finder, &finder->phrases[phrase->number][i], rank);
    return rank;
}

uint64_t finder_seek(struct finder *finder, uint64_t rank)
{
    struct walk *walk = finder->walk;
    if (expression_is_empty(finder->expression))
        return RANK_END;
    if (walk_flip(walk, rank) > finder->indexed)
        return rank;
    if (!finder->knows_tail && !(finder->knows_tail = read_tail(finder))) {
        finder->indexed = 0;
        return rank;
    }

    uint64_t found = seek_expression(finder, finder->expression, rank);
    uint64_t edited = ranks_seek(&finder->edited_in_tail, rank);
    uint64_t edit = finder->edits ? postings_seek(finder, finder->edits, rank) : RANK_END;
    uint64_t tail = walk->forward ? finder->indexed + 1 : RANK_END;
    return finder->index_txn.failure ? rank : LESSER(LESSER(found, edited), LESSER(edit, tail));
}
