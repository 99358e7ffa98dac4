#include "search/query.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "items/cache.h"
#include "search/feed_merge.h"
#include "search/finder.h"

enum {
    /* What a lookup's worth of effort gets through. */
    BYTES_WRITTEN_PER_EFFORT = 1024,
    BYTES_TOKENISED_PER_EFFORT = 256,
    /* With fewer events than this left to read, the search index cannot save what it costs to open. */
    EVENTS_WORTH_A_SEARCH = 8,
    MOST_RESERVED = 1 << 20,
};

/* The indexes that a query uses. Each can rule out stretches of the log. */
struct query_plan {
    struct walk walk;
    const struct filter *filter;
    struct feed_merge merge;
    struct finder *finder; /* or NULL */
    uint64_t admitted;     /* the last rank of the span that was last found to hold possible matches */
};

static uint64_t seek_span(struct query_plan *plan, uint64_t rank)
{
    struct walk *walk = &plan->walk;
    while (rank > plan->admitted && rank <= walk->last) {
        uint64_t end = rank | (SPAN_EVENTS - 1); /* in either direction, as spans are a power of two long */
        struct span span;
        if (--walk->effort < 0 || !event_log_span(walk->txn, walk_flip(walk, rank), &span) ||
            filter_admits_span(plan->filter, &span))
            plan->admitted = end;
        else
            rank = end == RANK_END ? end : end + 1;
    }
    return rank;
}

/* The first rank that no index rules out, or as far as they get with the effort that is left. */
static uint64_t seek(struct query_plan *plan, uint64_t rank)
{
    for (uint64_t before = 0; rank != before && rank <= plan->walk.last && plan->walk.effort-- > 0;) {
        before = rank;
        rank = feed_merge_seek(&plan->merge, seek_span(plan, rank));
        if (plan->finder && rank <= plan->walk.last)
            rank = finder_seek(plan->finder, rank);
    }
    return rank;
}

static void plan_query(struct query_plan *plan, const struct item_query *query, uint64_t first)
{
    const struct filter *filter = plan->filter = query->filter;
    struct walk *walk = &plan->walk;
    plan->merge = feed_merge_open(walk, filter);
    if (!filter->skip_backfill && filter->since == DATE_ABSENT && filter->until == DATE_ABSENT)
        plan->admitted = RANK_END;
    if (filter->expression && query->search && first <= walk->last &&
        walk->last - first >= EVENTS_WORTH_A_SEARCH)
        plan->finder = finder_open(query->search, walk, filter->expression, filter->updates);
}

static bool passes(struct query_plan *plan, struct loaded_event *loaded, uint64_t rank)
{
    struct walk *walk = &plan->walk;
    if (!loaded_event_load(loaded, walk->txn, walk_flip(walk, rank)))
        return false;
    enum filter_result result = match_event(plan->filter, loaded);
    if (result == FILTER_OTHER_FEED)
        feed_merge_gather(&plan->merge);
    if (loaded->has_words)
        walk->effort -= (int64_t)(loaded->fields.text.size / BYTES_TOKENISED_PER_EFFORT);
    return result == FILTER_PASSES;
}

static void add_item(struct walk *walk, const struct item_query *query, const struct loaded_event *loaded)
{
    size_t start = query->out->size;
    if (query->before_item) {
        struct cursor cursor = event_log_cursor(walk->txn, loaded->event.sequence);
        query->before_item(query->out, &cursor);
    }
    size_t json_start = query->out->size;
    item_cache_write(query->cache, walk->txn, query->out, &loaded->event, &loaded->item);
    if (query->visit) {
        struct bytes json = bytes_skip(buffer_bytes(query->out), json_start);
        query->visit(query->context, &loaded->event, bytes_skip(json, bytes_start_with(json, BYTES(","))));
    }
    if (query->after_item)
        query->after_item(query->out);
    walk->effort -= 1 + (int64_t)((query->out->size - start) / BYTES_WRITTEN_PER_EFFORT);
}

/* Growing by steps would copy a page twice over. Its first item is the guess for the others. */
static void reserve_page(const struct item_query *query, uint64_t events_left)
{
    size_t count = LESSER(LESSER(query->limit, events_left), MOST_RESERVED);
    buffer_reserve(query->out, LESSER(count * (query->out->size + query->out->size / 4),
                                      LESSER(query->byte_limit, MOST_RESERVED)));
}

static bool is_full(const struct item_query *query, const struct item_page *page)
{
    return page->count >= query->limit ||
           (page->count && query->out && query->out->size >= query->byte_limit);
}

/* Returns the first rank that it has not dealt with. */
static uint64_t fill_page(struct query_plan *plan, const struct item_query *query, struct item_page *page,
                          uint64_t rank)
{
    struct loaded_event loaded = {0};
    page->state = PAGE_UNFINISHED;
    while (plan->walk.effort > 0 && (rank = seek(plan, rank)) <= plan->walk.last) {
        bool wanted = passes(plan, &loaded, rank);
        if (wanted && is_full(query, page)) {
            page->state = PAGE_FULL;
            break;
        }
        if (wanted && query->out)
            add_item(&plan->walk, query, &loaded);
        if (wanted && query->out && !page->count)
            reserve_page(query, plan->walk.last - rank);
        page->count += wanted;
        rank++;
        if (query->forward && is_full(query, page)) {
            page->state = PAGE_FULL;
            break;
        }
    }
    loaded_event_free(&loaded);
    return rank;
}

bool items_query(struct txn *txn, const struct item_query *query, enum query_effort effort,
                 struct item_page *page, struct error *error)
{
    if (query->forward && !event_log_can_follow(txn, page->reached, error))
        return false;
    const struct totals *totals = txn_totals(txn);
    struct query_plan plan = {.walk = {.txn = txn, .forward = query->forward, .effort = effort}};
    struct walk *walk = &plan.walk;
    walk->last = walk_flip(walk, query->forward ? totals->head : totals->pruned + 1);

    uint64_t first = LESSER(walk_flip(walk, page->reached), walk->last) + 1;
    plan_query(&plan, query, first);
    uint64_t rank = fill_page(&plan, query, page, first);
    finder_close(plan.finder);

    if (rank > walk->last) {
        page->state = PAGE_AT_END;
        rank = walk->last + 1;
    }
    page->reached = walk_flip(walk, rank - 1);
    return txn_is_sound(txn, error);
}
