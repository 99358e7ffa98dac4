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
    MARKED_BYTES_PER_EFFORT = 2048,
    BITMAP_WORDS_PER_EFFORT = 1024,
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
    struct ranks memtable, whole_memtable;
    struct run_postings *runs;
};

struct phrase_postings {
    const struct phrase *phrase;
    bool negated;
    struct postings *terms;
    struct bitmap marked; /* the items that have all its terms, after finder_mark() */
};

struct finder {
    struct search *search;
    struct walk *walk;
    const struct expression *expression;
    struct index_txn index_txn;
    uint64_t indexed;
    struct phrase_postings phrases[EXPRESSION_MAX_PHRASES];
    size_t phrase_count;
    struct postings *edits; /* NULL unless the walk wants them */
    bool knows_tail, has_marked;
    struct ranks edited_in_tail, all_edited_in_tail; /* items whose words in the index may be out of date */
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
    postings->memtable = postings->whole_memtable = to_ranks(walk, &sequences);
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

static void open_postings(struct finder *finder, const struct expression *expression, bool negated)
{
    negated |= expression->negated;
    for (size_t i = 0; i < expression->count; i++)
        open_postings(finder, &expression->parts[i], negated);
    const struct phrase *phrase = expression->phrase;
    if (!phrase)
        return;
    finder->phrases[phrase->number] = (struct phrase_postings){
        phrase, negated,
        .terms = ARENA_NEW(txn_arena(finder->walk->txn), struct postings, phrase->term_count)};
    finder->phrase_count++;
    for (size_t i = 0; i < phrase->term_count; i++)
        postings_open(finder, &finder->phrases[phrase->number].terms[i], phrase->terms[i]);
}

struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates)
{
    struct finder *finder = ARENA_NEW(txn_arena(walk->txn), struct finder, 1);
    *finder = (struct finder){.search = search, .walk = walk, .expression = expression};
    enum index_state state = search_begin_read(search, walk->txn, &finder->index_txn);
    if (state == INDEX_AHEAD)
        walk->effort = 0;
    if (state != INDEX_READY)
        return NULL;
    finder->indexed = search->indexed;
    open_postings(finder, expression, false);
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
    finder->edited_in_tail = finder->all_edited_in_tail = to_ranks(walk, &items);
    free(items.values);
    return sequence > totals->head && !more_rewrites;
}

/* Does without the index if the tail is too long. */
static bool know_tail(struct finder *finder)
{
    if (!finder->knows_tail && finder->indexed && !(finder->knows_tail = read_tail(finder)))
        finder->indexed = 0;
    return finder->knows_tail;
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
        rank = postings_seek(finder, &finder->phrases[phrase->number].terms[i], rank);
    return rank;
}

uint64_t finder_seek(struct finder *finder, uint64_t rank)
{
    struct walk *walk = finder->walk;
    if (expression_is_empty(finder->expression))
        return RANK_END;
    if (walk_flip(walk, rank) > finder->indexed)
        return rank;
    if (!know_tail(finder))
        return rank;

    uint64_t found = seek_expression(finder, finder->expression, rank);
    uint64_t edited = ranks_seek(&finder->edited_in_tail, rank);
    uint64_t edit = finder->edits ? postings_seek(finder, finder->edits, rank) : RANK_END;
    uint64_t tail = walk->forward ? finder->indexed + 1 : RANK_END;
    return finder->index_txn.failure ? rank : LESSER(LESSER(found, edited), LESSER(edit, tail));
}

/* What one call of finder_mark() works with. Once the effort is down to the reserve, its results are void. */
struct marker {
    struct finder *finder;
    uint64_t first, last;
    int64_t reserve;
};

static bool can_mark(const struct marker *marker)
{
    return marker->finder->walk->effort > marker->reserve;
}

static struct bitmap new_bitmap(const struct marker *marker)
{
    struct walk *walk = marker->finder->walk;
    int64_t cost = (int64_t)((marker->last + 1 - marker->first) / BITS_PER_WORD / BITMAP_WORDS_PER_EFFORT);
    walk->effort = GREATER(walk->effort - cost, LESSER(walk->effort, marker->reserve));
    return can_mark(marker) ? bitmap_new(txn_arena(walk->txn), marker->first, marker->last)
                            : (struct bitmap){0};
}

static void mark_ranks(const struct walk *walk, struct bitmap bitmap, struct ranks ranks)
{
    for (size_t i = 0; i < ranks.count; i++)
        bitmap_add(bitmap, walk_flip(walk, ranks.values[i]));
}

static struct bitmap mark_postings(const struct marker *marker, const struct postings *postings)
{
    struct finder *finder = marker->finder;
    struct bitmap bitmap = new_bitmap(marker);
    mark_ranks(finder->walk, bitmap, postings->whole_memtable);
    for (size_t i = 0, bytes = 0; i < finder->index_txn.manifest.run_count && can_mark(marker); i++) {
        struct run_reader reader =
            run_read(&finder->index_txn, postings->runs[i].run->id, postings->terms.first);
        for (finder->walk->effort--; reader.term <= postings->terms.last && can_mark(marker);) {
            bytes += reader.list.size;
            run_mark(&reader, bitmap);
            finder->walk->effort -= (int64_t)(bytes / MARKED_BYTES_PER_EFFORT);
            bytes %= MARKED_BYTES_PER_EFFORT;
        }
    }
    return bitmap;
}

/* In these, a bitmap without words stands for all items. */
static struct bitmap intersect(struct bitmap a, struct bitmap b)
{
    for (size_t i = 0; i < LESSER(a.size, b.size); i++)
        a.words[i] &= b.words[i];
    return a.words ? a : b;
}

static struct bitmap unite(struct bitmap a, struct bitmap b)
{
    for (size_t i = 0; i < LESSER(a.size, b.size); i++)
        a.words[i] |= b.words[i];
    return b.words ? a : b;
}

static void mark_phrase(const struct marker *marker, struct phrase_postings *postings)
{
    postings->marked = (struct bitmap){0};
    for (size_t i = 0; i < postings->phrase->term_count; i++)
        postings->marked = intersect(postings->marked, mark_postings(marker, &postings->terms[i]));
}

static struct bitmap mark_expression(const struct marker *marker, const struct expression *expression)
{
    struct bitmap bitmap = {0};
    if (expression->negated)
        return bitmap;
    if (expression->phrase)
        return unite(new_bitmap(marker), marker->finder->phrases[expression->phrase->number].marked);
    for (size_t i = 0; i < expression->count; i++) {
        struct bitmap part = mark_expression(marker, &expression->parts[i]);
        bitmap = i && expression->kind == EXPRESSION_ANY ? unite(bitmap, part) : intersect(bitmap, part);
    }
    return bitmap;
}

struct bitmap finder_mark(struct finder *finder)
{
    struct walk *walk = finder->walk;
    if (!know_tail(finder))
        return (struct bitmap){0};
    struct marker marker = {finder, event_log_start(walk->txn) + 1, txn_totals(walk->txn)->head,
                            walk->effort / 2};
    for (size_t i = 0; i < finder->phrase_count; i++)
        mark_phrase(&marker, &finder->phrases[i]);
    struct bitmap bitmap = mark_expression(&marker, finder->expression);
    if (!can_mark(&marker) || finder->index_txn.failure)
        return (struct bitmap){0};
    finder->has_marked = true;
    mark_ranks(walk, bitmap, finder->all_edited_in_tail);
    for (uint64_t sequence = GREATER(finder->indexed + 1, marker.first); sequence <= marker.last; sequence++)
        bitmap_add(bitmap, sequence);
    return bitmap;
}

static bool has_terms(struct finder *finder, const struct phrase_postings *postings, uint64_t sequence)
{
    if (finder->has_marked)
        return !postings->marked.words || bitmap_has(postings->marked, sequence);
    uint64_t rank = walk_flip(finder->walk, sequence);
    for (size_t i = 0; i < postings->phrase->term_count; i++)
        if (postings_seek(finder, &postings->terms[i], rank) != rank)
            return false;
    return true;
}

struct phrase_facts finder_facts(struct finder *finder, uint64_t sequence)
{
    struct phrase_facts facts = {0};
    if (sequence > finder->indexed || !know_tail(finder) ||
        ranks_have(finder->all_edited_in_tail, walk_flip(finder->walk, sequence)))
        return facts;
    for (size_t i = 0; i < finder->phrase_count; i++) {
        const struct phrase_postings *postings = &finder->phrases[i];
        if (has_terms(finder, postings, sequence))
            facts.present |= phrase_is_its_term(postings->phrase) ? phrase_bit(postings->phrase) : 0;
        else if (postings->negated || finder->has_marked) /* a seek may have taken the others past it */
            facts.absent |= phrase_bit(postings->phrase);
    }
    return finder->index_txn.failure ? (struct phrase_facts){0} : facts;
}
