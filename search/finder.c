#include "search/finder.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "items/rewrites.h"
#include "search/postings.h"

#include <stdlib.h>

enum {
    BITMAP_WORDS_PER_EFFORT = 1024,
    MOST_COMPLETIONS = 4,
};

struct phrase_postings {
    const struct phrase *phrase;
    bool negated;
    struct postings *terms;
    struct bitmap marked;         /* the items that have all its terms, after finder_mark() */
    struct postings *completions; /* of a prefix: words that a text has shown to begin so */
    size_t completion_count;
};

struct finder {
    struct walk *walk;
    const struct expression *expression;
    struct index_view view;
    uint64_t indexed;
    struct phrase_postings phrases[EXPRESSION_MAX_PHRASES];
    size_t phrase_count;
    struct postings *edits; /* NULL unless the walk wants them */
    bool knows_tail, has_marked;
    struct bitmap hits;                              /* what finder_mark() found, if `has_marked` */
    struct ranks edited_in_tail, all_edited_in_tail; /* items whose words in the index may be out of date */
};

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
        postings_open(&finder->phrases[phrase->number].terms[i], &finder->view, phrase->terms[i]);
}

struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates)
{
    struct finder *finder = ARENA_NEW(txn_arena(walk->txn), struct finder, 1);
    *finder =
        (struct finder){.walk = walk, .expression = expression, .view = {.search = search, .walk = walk}};
    enum index_state state = search_begin_read(search, walk->txn, &finder->view.index_txn);
    if (state == INDEX_AHEAD)
        walk->effort = 0;
    if (state != INDEX_READY)
        return NULL;
    finder->indexed = search->indexed;
    finder->view.emptyings = search->emptyings;
    open_postings(finder, expression, false);
    if (updates) {
        finder->edits = ARENA_NEW(txn_arena(walk->txn), struct postings, 1);
        postings_open(finder->edits, &finder->view, (struct term_range){TERM_EDIT, TERM_EDIT});
    }
    pthread_mutex_unlock(&search->lock);
    return finder;
}

void finder_close(struct finder *finder)
{
    if (finder)
        search_end_read(finder->view.search, &finder->view.index_txn);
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
            sequences_add(&items, event.item);
        }
    }
    struct rewrite rewrite = {finder->indexed + 1, 0};
    bool more_rewrites;
    while ((more_rewrites = rewrites_next(walk->txn, &rewrite)) && walk->effort-- > reserve)
        sequences_add(&items, rewrite.item);
    finder->edited_in_tail = finder->all_edited_in_tail = ranks_of_unsorted(walk, &items);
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
        rank = postings_seek(&finder->phrases[phrase->number].terms[i], rank);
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
    uint64_t edit = finder->edits ? postings_seek(finder->edits, rank) : RANK_END;
    uint64_t tail = walk->forward ? finder->indexed + 1 : RANK_END;
    return index_view_has_failed(&finder->view) ? rank : LESSER(LESSER(found, edited), LESSER(edit, tail));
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

static struct bitmap mark_postings(const struct marker *marker, struct postings *postings)
{
    struct bitmap bitmap = new_bitmap(marker);
    postings_mark(postings, bitmap, marker->reserve);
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
    /* Marking again could run out of effort, and leave finder_facts() with half of a phrase's items. */
    if (finder->has_marked || !know_tail(finder))
        return finder->hits;
    struct marker marker = {finder, event_log_start(walk->txn) + 1, txn_totals(walk->txn)->head,
                            walk->effort / 2};
    for (size_t i = 0; i < finder->phrase_count; i++)
        mark_phrase(&marker, &finder->phrases[i]);
    struct bitmap bitmap = mark_expression(&marker, finder->expression);
    if (!can_mark(&marker) || index_view_has_failed(&finder->view))
        return (struct bitmap){0};
    finder->has_marked = true;
    ranks_mark(walk, finder->all_edited_in_tail, bitmap);
    for (uint64_t sequence = GREATER(finder->indexed + 1, marker.first); sequence <= marker.last; sequence++)
        bitmap_add(bitmap, sequence);
    return finder->hits = bitmap;
}

static bool has_terms(struct finder *finder, const struct phrase_postings *postings, uint64_t sequence)
{
    if (finder->has_marked)
        return !postings->marked.words || bitmap_has(postings->marked, sequence);
    uint64_t rank = walk_flip(finder->walk, sequence);
    for (size_t i = 0; i < postings->phrase->term_count; i++)
        if (postings_seek(&postings->terms[i], rank) != rank)
            return false;
    return true;
}

static void add_completion(struct finder *finder, struct phrase_postings *postings, uint64_t term)
{
    for (size_t i = 0; i < postings->completion_count; i++)
        if (postings->completions[i].terms.first == term)
            return;
    if (!postings->completions)
        postings->completions = ARENA_NEW(txn_arena(finder->walk->txn), struct postings, MOST_COMPLETIONS);
    struct search *search = finder->view.search;
    uint64_t alterations = txn_totals(finder->walk->txn)->alterations;
    pthread_mutex_lock(&search->lock);
    if (search->emptyings == finder->view.emptyings && search->index_file.alterations <= alterations)
        postings_open(&postings->completions[postings->completion_count++], &finder->view,
                      (struct term_range){term, term});
    pthread_mutex_unlock(&search->lock);
}

void finder_learn(struct finder *finder, const struct words *words)
{
    for (size_t i = 0; i < finder->phrase_count; i++) {
        struct phrase_postings *postings = &finder->phrases[i];
        const struct phrase *phrase = postings->phrase;
        bool can_learn = phrase->field == SEARCH_ANY_FIELD && !phrase->count && phrase->prefix.size &&
                         words_prefix_is_leading(phrase->prefix.data);
        for (size_t at = 0; can_learn && at < words->count && postings->completion_count < MOST_COMPLETIONS;
             at++)
            if (strncmp(words_spelling(words, at), phrase->prefix.data, phrase->prefix.size) == 0)
                add_completion(finder, postings, words_term(words, at));
    }
}

static bool has_completion(struct finder *finder, const struct phrase_postings *postings, uint64_t sequence)
{
    uint64_t rank = walk_flip(finder->walk, sequence);
    for (size_t i = 0; i < postings->completion_count; i++)
        if (postings_seek(&postings->completions[i], rank) == rank)
            return true;
    return false;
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
            facts.present |=
                phrase_is_its_term(postings->phrase) || has_completion(finder, postings, sequence)
                    ? phrase_bit(postings->phrase)
                    : 0;
        else if (postings->negated || finder->has_marked) /* a seek may have taken the others past it */
            facts.absent |= phrase_bit(postings->phrase);
    }
    return index_view_has_failed(&finder->view) ? (struct phrase_facts){0} : facts;
}
