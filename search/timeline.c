#include "search/timeline.h"

#include "base/memory.h"
#include "base/table.h"
#include "catalog/totals.h"

#include <inttypes.h>

enum {
    EFFORT_PER_FEED = 2, /* to list it, and to find its newest row */
    POSITION_DIGITS = 16,
};

/* One item, or the rows of one group of the file from that item on. */
struct timeline_source {
    struct timeline_position next;
    bool has_rows;
    uint64_t feed;
};

static bool is_older(struct timeline_position a, struct timeline_position b)
{
    return a.date != b.date ? a.date < b.date : a.sequence < b.sequence;
}

static void add_source(struct timeline *timeline, struct timeline_source source)
{
    if (!is_older(source.next, timeline->reached))
        return;
    timeline->heap =
        arena_extend(txn_arena(timeline->plan->walk.txn), timeline->heap, timeline->count, sizeof source);
    timeline->heap[timeline->count++] = source;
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

/* Lists every item that the plan admits. False if that would take over half of the effort. */
static bool add_hits(struct timeline *timeline)
{
    struct query_plan *plan = timeline->plan;
    struct walk *walk = &plan->walk;
    uint64_t rank = walk_flip(walk, txn_totals(walk->txn)->head);
    int64_t reserve = walk->effort / 2;
    query_plan_open(plan, rank);
    for (;
         walk->effort-- > reserve && rank <= walk->last && (rank = query_plan_seek(plan, rank)) <= walk->last;
         rank++)
        if (query_plan_admits(plan, walk_flip(walk, rank)) && plan->loaded.event.kind == EVENT_NEW)
            add_source(timeline, (struct timeline_source){
                                     .next = {lookup_date_of(&plan->loaded), plan->loaded.event.sequence}});
    if (rank > walk->last)
        return true;
    timeline->count = 0;
    walk->effort = reserve;
    return false;
}

/* False if the filter takes any feed, or has so many that listing them would take half of the effort. */
static bool list_feeds(struct query_plan *plan, struct table *feeds)
{
    if (!filter_names_feeds(plan->filter) && !plan->filter->selection_count)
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

static void add_rows(struct timeline *timeline, uint64_t feed)
{
    struct timeline_source source = {.has_rows = true, .feed = feed};
    if (seek_rows(timeline, &source))
        add_source(timeline, source);
    if (timeline->plan->filter->since == DATE_ABSENT)
        return;
    timeline->groups = arena_extend(txn_arena(timeline->plan->walk.txn), timeline->groups,
                                    timeline->group_count, sizeof feed);
    timeline->groups[timeline->group_count++] = feed;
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

static void add_feeds(struct timeline *timeline, const struct lookup *lookup)
{
    struct table feeds = {0};
    bool listed = list_feeds(timeline->plan, &feeds);
    size_t position = 0;
    for (const uint64_t *feed; listed && (feed = table_next(&feeds, &position));)
        add_rows(timeline, *feed);
    if (!listed)
        add_rows(timeline, ALL_FEEDS);

    for (size_t i = 0; i < COUNT_OF(lookup->unwritten); i++)
        for (size_t j = 0; j < lookup->unwritten[i].count; j++) {
            const struct indexed_item *item = &lookup->unwritten[i].items[j];
            if (item->published >= timeline->plan->filter->since &&
                (!listed || table_get(&feeds, item->feed)))
                add_source(timeline, (struct timeline_source){.next = {item->date, item->sequence}});
        }
    table_free(&feeds);
}

static void sift_down(struct timeline *timeline, size_t at)
{
    struct timeline_source *heap = timeline->heap, sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < timeline->count; at = child) {
        child += child + 1 < timeline->count && is_older(heap[child].next, heap[child + 1].next);
        if (!is_older(sinking.next, heap[child].next))
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void make_heap(struct timeline *timeline)
{
    for (size_t i = timeline->count / 2; i-- > 0;)
        sift_down(timeline, i);
    timeline->plan->walk.effort = GREATER(timeline->plan->walk.effort, 1);
}

bool timeline_open(struct timeline *timeline, struct query_plan *plan, struct timeline_position reached)
{
    const struct filter *filter = plan->filter;
    /* An item never sorts as newer than its date_published, so none above `until` can pass. */
    if (filter->until != DATE_ABSENT && filter->until <= reached.date)
        reached = (struct timeline_position){filter->until, 0};
    *timeline = (struct timeline){.plan = plan, .reached = reached};

    if (!(filter->expression || filter->key_count || filter->link) || !add_hits(timeline)) {
        if (!query_plan_lookup(plan))
            return false;
        add_feeds(timeline, plan->lookup);
    }
    make_heap(timeline);
    return true;
}

bool timeline_next(struct timeline *timeline)
{
    /* An item may be in several sources. */
    while (timeline->count && !is_older(timeline->heap[0].next, timeline->reached)) {
        if (!seek_rows(timeline, &timeline->heap[0]))
            timeline->heap[0] = timeline->heap[--timeline->count];
        sift_down(timeline, 0);
    }
    if (timeline->group_count &&
        (!timeline->count || timeline->heap[0].next.date < timeline->plan->filter->since)) {
        while (timeline->group_count)
            add_postdated(timeline, timeline->groups[--timeline->group_count]);
        make_heap(timeline);
    }
    if (timeline->count)
        timeline->reached = timeline->heap[0].next;
    return timeline->count;
}

const char *timeline_position_text(struct arena *arena, struct timeline_position position)
{
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)position.date, position.sequence);
}

bool timeline_read_position(struct bytes text, struct timeline_position *position)
{
    uint64_t numbers[2] = {0};
    if (text.size != COUNT_OF(numbers) * POSITION_DIGITS)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        int digit = ascii_hex_value(text.data[i]);
        if (digit < 0)
            return false;
        numbers[i / POSITION_DIGITS] = numbers[i / POSITION_DIGITS] << 4 | (uint64_t)digit;
    }
    *position = (struct timeline_position){(int64_t)numbers[0], numbers[1]};
    return true;
}
