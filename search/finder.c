#include "search/finder.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/event_log.h"
#include "search/internal.h"

#include <stdlib.h>

enum {
    EFFORT_PER_BLOCK = 4,
    POSTINGS_PER_EFFORT = 256,
};

/* Sequences in memory, as rising places. */
struct places {
    uint64_t *values;
    size_t count;
};

/* One term's postings, wherever they are. */
struct trail {
    uint64_t place; /* the next one; 0 before the first seek */
    struct places recent;
    struct run_trail {
        uint64_t place; /* nothing lies before it */
        bool exact;     /* and a posting lies on it */
        struct run_cursor cursor;
    } * runs;
};

struct finder {
    struct search *search;
    struct walk *walk;
    const struct expression *expression;
    struct visit visit;
    uint64_t indexed;
    struct trail *trails; /* for each term of each phrase of each clause without a negation, in order */
    struct trail *edits;  /* NULL unless the walk wants them */
    bool knows_tail;
    struct places edited_in_tail; /* items whose words in the index may be out of date */
};

static struct places places_of(struct walk *walk, const struct sequences *sequences)
{
    size_t count = sequences->count;
    struct places places = {arena_allocate(txn_arena(walk->txn), count * sizeof(uint64_t)), count};
    for (size_t i = 0; i < count; i++)
        places.values[walk->forward ? i : count - 1 - i] = walk_flip(walk, sequences->values[i]);
    walk->effort -= (int64_t)(count / POSTINGS_PER_EFFORT);
    return places;
}

static uint64_t places_seek(struct places *places, uint64_t place)
{
    for (; places->count && places->values[0] < place; places->count--)
        places->values++;
    return places->count ? places->values[0] : PLACE_END;
}

static void trail_open(struct finder *finder, struct trail *trail, uint64_t term)
{
    struct walk *walk = finder->walk;
    struct sequences sequences = {0};
    recent_get(&finder->search->recent, term, &sequences);
    trail->recent = places_of(walk, &sequences);
    free(sequences.values);

    /* In the order that the walk meets them, so that a near find spares looking in the others. */
    const struct manifest *manifest = &finder->visit.manifest;
    trail->runs = ARENA_NEW(txn_arena(walk->txn), struct run_trail, manifest->run_count);
    for (size_t i = 0; i < manifest->run_count; i++) {
        const struct run *run = &manifest->runs[walk->forward ? i : manifest->run_count - 1 - i];
        trail->runs[i].place = walk_flip(walk, walk->forward ? run->least : run->greatest);
        trail->runs[i].cursor = (struct run_cursor){.run = run->id, .term = term};
    }
}

static uint64_t trail_seek(struct finder *finder, struct trail *trail, uint64_t place)
{
    struct walk *walk = finder->walk;
    if (trail->place >= place)
        return trail->place;
    trail->place = places_seek(&trail->recent, place);
    for (size_t i = 0; i < finder->visit.manifest.run_count; i++) {
        struct run_trail *run = &trail->runs[i];
        if (run->place < place || (!run->exact && run->place < trail->place)) {
            const char *list = run->cursor.list.data;
            uint64_t found = run_seek(&run->cursor, &finder->visit, walk_flip(walk, place), walk->forward);
            run->place = found ? walk_flip(walk, found) : PLACE_END;
            run->exact = true;
            walk->effort -= run->cursor.list.data == list ? 0 : EFFORT_PER_BLOCK;
        }
        trail->place = LESSER(trail->place, run->place);
    }
    return trail->place;
}

static void open_trails(struct finder *finder, bool updates)
{
    struct arena *arena = txn_arena(finder->walk->txn);
    size_t count = 0;
    for (size_t i = 0; i < finder->expression->count; i++) {
        const struct clause *clause = &finder->expression->clauses[i];
        for (size_t j = 0; j < clause->count && !clause->has_negation; j++)
            for (size_t k = 0; k < clause->phrases[j].term_count; k++) {
                finder->trails = arena_extend(arena, finder->trails, count, sizeof(struct trail));
                trail_open(finder, &finder->trails[count++], clause->phrases[j].terms[k]);
            }
    }
    if (updates) {
        finder->edits = ARENA_NEW(arena, struct trail, 1);
        trail_open(finder, finder->edits, TERM_EDIT);
    }
}

struct finder *finder_open(struct search *search, struct walk *walk, const struct expression *expression,
                           bool updates)
{
    if (search->damage || pthread_rwlock_tryrdlock(&search->gate))
        return NULL;
    if (!search->index_file.lmdb) {
        pthread_rwlock_unlock(&search->gate);
        return NULL;
    }
    struct finder *finder = ARENA_NEW(txn_arena(walk->txn), struct finder, 1);
    *finder = (struct finder){.search = search, .walk = walk, .expression = expression};
    /* Under the lock, so that no postings are on their way from memory to the file. */
    pthread_mutex_lock(&search->lock);
    finder->indexed = search->indexed;
    visit_begin(&finder->visit, &search->index_file, false);
    open_trails(finder, updates);
    pthread_mutex_unlock(&search->lock);
    walk->effort = GREATER(walk->effort, 1);
    return finder;
}

void finder_close(struct finder *finder)
{
    if (!finder)
        return;
    struct search *search = finder->search;
    int failure = visit_end(&finder->visit);
    if (index_file_is_damaged(failure)) {
        search->damage = failure;
        wakeup_signal(&search->wakeup);
    }
    pthread_rwlock_unlock(&search->gate);
}

/* Reads the events that are not indexed yet, for their edits. Gives up if that takes half of the effort left.
 */
static bool learn_tail(struct finder *finder)
{
    struct walk *walk = finder->walk;
    const struct totals *totals = txn_totals(walk->txn);
    struct sequences items = {0};
    int64_t reserve = walk->effort / 2;
    uint64_t sequence = GREATER(finder->indexed, totals->pruned) + 1;
    for (bool first = true; sequence <= totals->head && walk->effort-- > reserve; sequence++, first = false) {
        struct span span;
        struct event event;
        if ((first || sequence % SPAN_EVENTS == 0) && event_log_span(walk->txn, sequence, &span) &&
            !span.has_edits) {
            sequence |= SPAN_EVENTS - 1;
        } else if (event_log_get(walk->txn, sequence, &event, NULL) && event.kind != EVENT_NEW) {
            *sequences_reserve(&items, 1) = event.item;
            items.count++;
        }
    }
    sequences_tidy(&items, 0);
    finder->edited_in_tail = places_of(walk, &items);
    free(items.values);
    return sequence > totals->head;
}

/* Where the index, as far as it goes, puts the next match at the earliest. */
static uint64_t seek_expression(struct finder *finder, uint64_t place)
{
    size_t trail = 0;
    for (size_t i = 0; i < finder->expression->count; i++) {
        const struct clause *clause = &finder->expression->clauses[i];
        if (clause->has_negation)
            continue;
        uint64_t nearest = PLACE_END;
        for (size_t j = 0; j < clause->count; j++) {
            uint64_t all = place;
            for (size_t k = 0; k < clause->phrases[j].term_count; k++)
                all = trail_seek(finder, &finder->trails[trail++], all);
            nearest = LESSER(nearest, all);
        }
        place = nearest;
    }
    return place;
}

uint64_t finder_seek(struct finder *finder, uint64_t place)
{
    struct walk *walk = finder->walk;
    if (!finder->expression->count)
        return PLACE_END;
    if (walk_flip(walk, place) > finder->indexed)
        return place;
    if (!finder->knows_tail && !(finder->knows_tail = learn_tail(finder))) {
        finder->indexed = 0;
        return place;
    }

    uint64_t found = seek_expression(finder, place);
    uint64_t edited = places_seek(&finder->edited_in_tail, place);
    uint64_t edit = finder->edits ? trail_seek(finder, finder->edits, place) : PLACE_END;
    uint64_t tail = walk->forward ? finder->indexed + 1 : PLACE_END;
    return finder->visit.failure ? place : LESSER(LESSER(found, edited), LESSER(edit, tail));
}
