#include "search/timeline.h"

#include "base/memory.h"
#include "base/table.h"
#include "catalog/totals.h"
#include "search/finder.h"
#include "search/index/run.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    EFFORT_PER_FEED = 2, /* to list it, and to find its newest row */
    POSITION_DIGITS = 16,
    SAMPLED_HITS = 32,    /* enough to tell how many there are in all */
    DATES_PER_STEP = 512, /* of a run, before the others have their turn */
    DATES_PER_EFFORT = 256,
};

/* What the ways to a page of hits spend, in about nanoseconds. */
enum {
    COST_TO_MARK = 2,
    COST_TO_SIFT = 10, /* one date of a run */
    COST_OF_ROW = 700,
    COST_TO_LOAD = 1500,
    COST_TO_SKIM = 2500,
    COST_TO_TOKENISE = 12000,
};

/* One item, the rows of one group of the file from that item on, or the dates of one run. */
struct timeline_source {
    struct timeline_position next;
    bool has_rows;
    uint64_t feed;
    struct run_reader *dates; /* `next` then lies just before the items of its date */
    struct phrase_facts facts;
};

static bool is_older(struct timeline_position a, struct timeline_position b)
{
    return a.date != b.date ? a.date < b.date : a.sequence < b.sequence;
}

static void push(struct timeline *timeline, struct timeline_source source)
{
    if (timeline->count == timeline->capacity) {
        timeline->capacity = GREATER(2 * timeline->capacity, SAMPLED_HITS);
        struct timeline_source *larger =
            arena_allocate(txn_arena(timeline->plan->walk.txn), timeline->capacity * sizeof source);
        timeline->heap =
            timeline->count ? memcpy(larger, timeline->heap, timeline->count * sizeof source) : larger;
    }
    size_t at = timeline->count++;
    for (; at && is_older(timeline->heap[(at - 1) / 2].next, source.next); at = (at - 1) / 2)
        timeline->heap[at] = timeline->heap[(at - 1) / 2];
    timeline->heap[at] = source;
}

static bool may_match(const struct timeline *timeline, uint64_t sequence)
{
    return !timeline->hits.words || bitmap_has(timeline->hits, sequence);
}

static void add_source(struct timeline *timeline, struct timeline_source source)
{
    if (is_older(source.next, timeline->reached) &&
        (source.has_rows || may_match(timeline, source.next.sequence)))
        push(timeline, source);
}

/* Moves the source to its newest row that has not been reached. False if it has none from `since` on. */
static bool seek_rows(struct timeline *timeline, struct timeline_source *source)
{
    struct secondary_key key =
        secondary_date_key(source->feed, timeline->reached.date, timeline->reached.sequence);
    if (!source->has_rows || !lookup_seek(timeline->plan->lookup, SEEK_BELOW, &key))
        return false;
    source->next = (struct timeline_position){secondary_date(key), key.sequence};
    return source->next.date >= timeline->plan->filter->since;
}

/* Adds the rest of a run's dates, unless it has none from `since` on. */
static void add_dates(struct timeline *timeline, struct run_reader *dates)
{
    if (dates->term > term_of_date(GREATER(timeline->plan->filter->since, EARLIEST_TERM_DATE)))
        return;
    push(timeline, (struct timeline_source){.next = {term_date(dates->term), UINT64_MAX}, .dates = dates});
}

/* Adds the hits of the run's next date, and moves on towards the next date that has any. */
static void sift_dates(struct timeline *timeline, struct run_reader *dates)
{
    int64_t date = term_date(dates->term);
    struct sequences items = {0};
    run_take(dates, &items);
    for (size_t i = items.count; i-- > 0;)
        add_source(timeline, (struct timeline_source){.next = {date, items.values[i]}});
    size_t sifted = items.count + run_skip(dates, timeline->hits, DATES_PER_STEP);
    timeline->plan->walk.effort -= (int64_t)(sifted / DATES_PER_EFFORT);
    free(items.values);
    add_dates(timeline, dates);
}

static bool is_by_feed(const struct filter *filter)
{
    return filter_names_feeds(filter) || filter->selection_count;
}

enum way {
    BY_LISTING,
    BY_DATES, /* of the runs */
    BY_ROWS,
};

/* The cheapest way to a page, if the plan admits about so many items. Marks the hits where that pays. */
static enum way choose_way(struct timeline *timeline, double admitted, double page_size, bool can_list)
{
    struct query_plan *plan = timeline->plan;
    double events = (double)event_log_size(plan->walk.txn);
    admitted = GREATER(admitted, 1);
    if (can_list && admitted * COST_TO_LOAD <= page_size * events / admitted * COST_TO_SIFT)
        return BY_LISTING;
    double unmarked = page_size * (COST_TO_SKIM + (events / admitted - 1) * COST_TO_TOKENISE);
    if (!plan->finder || unmarked < admitted * COST_TO_MARK)
        return BY_ROWS;
    if (!timeline->hits.words)
        timeline->hits = finder_mark(plan->finder);
    if (!timeline->hits.words)
        return can_list && admitted * admitted < page_size * events ? BY_LISTING : BY_ROWS;

    double hits = (double)bitmap_count(timeline->hits) + 1;
    admitted = LESSER(admitted, hits);
    double hits_read = is_by_feed(plan->filter) ? page_size * hits / admitted : page_size;
    double by_dates = hits_read * events / hits * COST_TO_SIFT + (hits_read - page_size) * COST_TO_LOAD;
    double by_rows = page_size * events / hits * COST_OF_ROW;
    if (can_list && admitted * COST_TO_LOAD <= LESSER(by_dates, by_rows))
        return BY_LISTING;
    return by_dates < by_rows ? BY_DATES : BY_ROWS;
}

/* Lists every item that the plan admits, unless the first ones show that another way is cheaper, or two
 * thirds of the effort are spent. Then it lists none, and returns that way. */
static enum way add_hits(struct timeline *timeline, size_t page_size)
{
    struct query_plan *plan = timeline->plan;
    struct walk *walk = &plan->walk;
    uint64_t first = walk_flip(walk, txn_totals(walk->txn)->head), rank = first;
    int64_t reserve = walk->effort / 3;
    size_t admitted = 0, next_look = plan->filter->key_count || plan->filter->link ? SIZE_MAX : SAMPLED_HITS;
    query_plan_open(plan, rank);
    for (; rank <= walk->last && (rank = query_plan_seek(plan, rank)) <= walk->last; rank++) {
        bool can_list = --walk->effort > reserve;
        if (!can_list || admitted == next_look) {
            walk->effort = GREATER(walk->effort, reserve);
            double share = (double)(rank - first + 1) / (double)(walk->last - first + 1);
            enum way way = choose_way(timeline, (double)admitted / share, (double)page_size, can_list);
            if (way != BY_LISTING) {
                timeline->count = 0;
                return way;
            }
            next_look *= 2;
        }
        uint64_t sequence = walk_flip(walk, rank);
        if (!query_plan_admits(plan, sequence) || plan->loaded.event.kind != EVENT_NEW)
            continue;
        admitted++;
        add_source(timeline, (struct timeline_source){
                                 .next = {lookup_date_of(&plan->loaded), plan->loaded.event.sequence},
                                 .facts = query_plan_facts(plan, sequence)});
    }
    return BY_LISTING;
}

/* False if the filter takes any feed, or has so many that listing them would take half of the effort. */
static bool list_feeds(struct query_plan *plan, struct table *feeds)
{
    if (!is_by_feed(plan->filter))
        return false;
    struct filter_position position = {0};
    for (int64_t left = plan->walk.effort / 2 / EFFORT_PER_FEED; left > 0; left--, plan->walk.effort--) {
        uint64_t feed = filter_next_feed(plan->filter, plan->walk.txn, &position);
        if (!feed)
            return true;
        uint64_t *value = ARENA_NEW(txn_arena(plan->walk.txn), uint64_t, 1);
        *value = feed;
        table_put(feeds, feed, value);
    }
    return false;
}

static void add_group(struct timeline *timeline, uint64_t feed)
{
    if (timeline->plan->filter->since == DATE_ABSENT)
        return;
    timeline->groups = arena_extend(txn_arena(timeline->plan->walk.txn), timeline->groups,
                                    timeline->group_count, sizeof feed);
    timeline->groups[timeline->group_count++] = feed;
}

static void add_rows(struct timeline *timeline, uint64_t feed)
{
    struct timeline_source source = {.has_rows = true, .feed = feed};
    if (seek_rows(timeline, &source))
        add_source(timeline, source);
    add_group(timeline, feed);
}

/* The rows end at `since`. But an item that arrived before then passes if it was dated ahead far enough. */
static void add_postdated(struct timeline *timeline, uint64_t feed)
{
    struct query_plan *plan = timeline->plan;
    for (struct secondary_key key = secondary_postdated_key(feed, plan->filter->since, 0);
         lookup_seek(plan->lookup, SEEK_AT_OR_ABOVE, &key); key.sequence++) {
        struct event event;
        if (event_log_get(plan->walk.txn, key.sequence, &event, NULL))
            add_source(timeline, (struct timeline_source){.next = {event.received_at, key.sequence}});
    }
}

/* Stands for the rows of all feeds. */
static void add_runs(struct timeline *timeline, struct index_txn *index_txn)
{
    /* A reader may give any position, but no item has a date beyond the terms. */
    int64_t from = GREATER(LESSER(timeline->reached.date, term_date(TERM_EDIT + 1)), EARLIEST_TERM_DATE);
    for (size_t i = 0; i < index_txn->manifest.run_count; i++) {
        struct run_reader *dates = ARENA_NEW(txn_arena(timeline->plan->walk.txn), struct run_reader, 1);
        *dates = run_read(index_txn, index_txn->manifest.runs[i].id, term_of_date(from));
        add_dates(timeline, dates);
    }
    add_group(timeline, ALL_FEEDS);
}

static void add_feeds(struct timeline *timeline, struct lookup *lookup, enum way way)
{
    struct table feeds = {0};
    bool listed = way == BY_ROWS && list_feeds(timeline->plan, &feeds);
    size_t position = 0;
    for (const uint64_t *feed; listed && (feed = table_next(&feeds, &position));)
        add_rows(timeline, *feed);
    if (way == BY_DATES && lookup->search)
        add_runs(timeline, &lookup->index_txn);
    else if (!listed)
        add_rows(timeline, ALL_FEEDS);

    /* The latest first, since the heap takes falling dates with no moves. */
    for (size_t i = COUNT_OF(lookup->unwritten); i-- > 0;)
        for (size_t j = lookup->unwritten[i].count; j-- > 0;) {
            const struct indexed_item *item = &lookup->unwritten[i].items[j];
            if (may_match(timeline, item->sequence) && item->published >= timeline->plan->filter->since &&
                (!listed || table_get(&feeds, item->feed)))
                add_source(timeline, (struct timeline_source){.next = {item->date, item->sequence}});
        }
    table_free(&feeds);
}

static struct timeline_source pop(struct timeline *timeline)
{
    struct timeline_source *heap = timeline->heap, newest = heap[0], sinking = heap[--timeline->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < timeline->count; at = child) {
        child += child + 1 < timeline->count && is_older(heap[child].next, heap[child + 1].next);
        if (!is_older(sinking.next, heap[child].next))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
    return newest;
}

bool timeline_open(struct timeline *timeline, struct query_plan *plan, struct timeline_position reached,
                   size_t page_size)
{
    const struct filter *filter = plan->filter;
    /* An item never sorts as newer than its date_published, so none above `until` can pass. */
    if (filter->until != DATE_ABSENT && filter->until <= reached.date)
        reached = (struct timeline_position){filter->until, 0};
    *timeline = (struct timeline){.plan = plan, .reached = reached};

    enum way way =
        filter->expression || filter->key_count || filter->link ? add_hits(timeline, page_size) : BY_ROWS;
    if (way != BY_LISTING) {
        if (!query_plan_lookup(plan))
            return false;
        add_feeds(timeline, plan->lookup, way);
    }
    plan->walk.effort = GREATER(plan->walk.effort, 1);
    return true;
}

bool timeline_next(struct timeline *timeline)
{
    /* An item may be in several sources. */
    while (timeline->count && !is_older(timeline->heap[0].next, timeline->reached)) {
        struct timeline_source source = pop(timeline);
        if (source.dates)
            sift_dates(timeline, source.dates);
        else if (seek_rows(timeline, &source))
            push(timeline, source);
    }
    if (timeline->group_count &&
        (!timeline->count || timeline->heap[0].next.date < timeline->plan->filter->since)) {
        while (timeline->group_count)
            add_postdated(timeline, timeline->groups[--timeline->group_count]);
        timeline->plan->walk.effort = GREATER(timeline->plan->walk.effort, 1);
    }
    if (timeline->count)
        timeline->reached = timeline->heap[0].next;
    return timeline->count;
}

bool timeline_admits(struct timeline *timeline)
{
    struct query_plan *plan = timeline->plan;
    struct timeline_position reached = timeline->reached;
    if (!may_match(timeline, reached.sequence) || !query_plan_admits(plan, reached.sequence) ||
        plan->loaded.event.kind != EVENT_NEW || lookup_date_of(&plan->loaded) != reached.date)
        return false;
    plan->loaded.indexed =
        timeline->hits.words ? query_plan_facts(plan, reached.sequence) : timeline->heap[0].facts;
    return true;
}

const char *timeline_position_text(struct arena *arena, struct timeline_position position)
{
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)position.date, position.sequence);
}

bool timeline_read_position(struct bytes text, struct timeline_position *position)
{
    uint64_t date, sequence;
    if (text.size != 2 * (size_t)POSITION_DIGITS ||
        !bytes_hex_to_number(bytes_take(text, POSITION_DIGITS), &date) ||
        !bytes_hex_to_number(bytes_skip(text, POSITION_DIGITS), &sequence))
        return false;
    *position = (struct timeline_position){(int64_t)date, sequence};
    return true;
}
