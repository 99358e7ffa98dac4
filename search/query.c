#include "search/query.h"

#include "base/json.h"
#include "base/memory.h"
#include "catalog/totals.h"
#include "items/cache.h"
#include "parser/html/paragraphs.h"
#include "search/finder.h"

enum {
    BYTES_WRITTEN_PER_EFFORT = 1024,
    HTML_CONVERTED_PER_EFFORT = 128,
    MOST_RESERVED = 1 << 20,
};

static void put_content_text(struct buffer *out, struct stored_value html)
{
    if (!html.json.size)
        return;
    struct arena arena = {0};
    struct buffer text = {0};
    html_add_paragraphs(&text, bytes_of(stored_text(&arena, html)));
    json_put_bytes(out, "content_text", buffer_bytes(&text));
    buffer_free(&text);
    arena_free(&arena);
}

/* Cuts the object that `out` ends with down to the query's members. */
static void keep_members(const struct item_query *query, size_t start)
{
    struct buffer *out = query->out, kept = {0};
    start += out->data[start] == ',';
    struct stored_value object = {bytes_skip(buffer_bytes(out), start)};
    json_open_object(&kept, NULL);
    for (size_t i = 0; i < query->member_count; i++) {
        struct stored_value value = stored_member(object, query->members[i]);
        if (value.json.size)
            json_put_raw(&kept, query->members[i], value.json);
    }
    if (query->with_text)
        put_content_text(&kept, stored_member(object, "content_html"));
    json_close_object(&kept);
    out->size = start;
    buffer_add(out, buffer_bytes(&kept));
    buffer_free(&kept);
}

bool items_query_write(struct txn *txn, const struct item_query *query, const struct event *event,
                       const struct item *item)
{
    size_t start = query->out->size;
    if (query->before_item) {
        struct cursor cursor = event_log_resume_cursor(txn, event->sequence);
        query->before_item(query->out, &cursor);
    }
    size_t json_start = query->out->size;
    bool has_extensions = query->filter->extensions && item->version.sizes[ENTRY_EXTENSIONS];
    bool is_unusual = has_extensions || item->stand_in; /* the cache has only what most readers get */
    if (is_unusual ? !event_log_write_json(txn, query->out, event, item,
                                           has_extensions ? ALL_FIELDS : DEFAULT_FIELDS)
                   : !item_cache_write(query->cache, txn, query->out, event, item)) {
        query->out->size = start;
        return false;
    }
    if (query->member_count && event_has_item(event))
        keep_members(query, json_start);
    if (query->after_item)
        query->after_item(query->out);
    return true;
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

/* Shows the visitor the event that `out` has from `start` on, and takes it out again unless it is kept. */
static enum visit_result visit(const struct item_query *query, const struct loaded_event *loaded,
                               size_t start)
{
    struct bytes json = bytes_skip(buffer_bytes(query->out), start);
    enum visit_result result =
        query->visit(query->context, loaded, bytes_skip(json, bytes_start_with(json, BYTES(","))));
    if (result != VISIT_KEEPS)
        query->out->size = start;
    return result;
}

static enum query_verdict judge(struct query_plan *plan, struct item_page *page)
{
    enum query_verdict verdict = match_text(plan->filter, &plan->loaded) ? QUERY_PASSES : QUERY_FAILS;
    if (verdict == QUERY_PASSES && plan->filter->unique)
        verdict = unique_judge(plan, &page->unique);
    query_plan_charge_for_text(plan, &plan->loaded);
    return verdict;
}

/* Adds the event that the plan has admitted, if it passes. False if it was not dealt with, so the call ends.
 */
static bool offer(struct query_plan *plan, const struct item_query *query, struct item_page *page,
                  uint64_t events_left)
{
    enum query_verdict verdict = judge(plan, page);
    if (verdict != QUERY_PASSES)
        return verdict == QUERY_FAILS;
    if (is_full(query, page)) {
        page->state = PAGE_FULL;
        return false;
    }
    if (query->out) {
        size_t start = query->out->size;
        if (!items_query_write(plan->walk.txn, query, &plan->loaded.event, &plan->loaded.item))
            return true;
        plan->walk.effort -= 1 + (int64_t)((query->out->size - start) / BYTES_WRITTEN_PER_EFFORT);
        if (query->with_text && event_has_item(&plan->loaded.event))
            plan->walk.effort -=
                plan->loaded.item.version.sizes[ENTRY_CONTENT_HTML] / HTML_CONVERTED_PER_EFFORT;
        enum visit_result result = query->visit ? visit(query, &plan->loaded, start) : VISIT_KEEPS;
        if (result == VISIT_STOPS)
            page->state = PAGE_FULL;
        if (result != VISIT_KEEPS)
            return result == VISIT_SKIPS;
        if (!page->count)
            reserve_page(query, events_left);
    }
    page->count++;
    return true;
}

static void fill_in_log_order(struct query_plan *plan, const struct item_query *query, struct item_page *page)
{
    struct walk *walk = &plan->walk;
    uint64_t rank = LESSER(walk_flip(walk, page->reached), walk->last) + 1;
    query_plan_open(plan, rank);
    while (walk->effort > 0 && (rank = query_plan_seek(plan, rank)) <= walk->last) {
        if (query_plan_admits(plan, walk_flip(walk, rank))) {
            plan->loaded.indexed = query_plan_facts(plan, walk_flip(walk, rank));
            if (!offer(plan, query, page, walk->last - rank))
                break;
            if (plan->finder && plan->loaded.has_fields)
                finder_learn(plan->finder, &plan->loaded.words);
        }
        rank++;
        if (query->forward && is_full(query, page)) {
            page->state = PAGE_FULL;
            break;
        }
    }
    if (rank > walk->last) {
        page->state = PAGE_AT_END;
        rank = walk->last + 1;
    }
    page->reached = walk_flip(walk, rank - 1);
}

static void fill_by_date(struct query_plan *plan, const struct item_query *query, struct item_page *page)
{
    struct timeline timeline;
    if (!timeline_open(&timeline, plan, page->reached_by_date, query->limit))
        return;
    for (; plan->walk.effort-- > 0; page->reached_by_date = timeline.reached) {
        bool found = timeline_next(&timeline);
        if (lookup_has_failed(plan->lookup))
            return;
        if (!found) {
            page->state = PAGE_AT_END;
            return;
        }
        if (timeline_admits(&timeline) &&
            !offer(plan, query, page, timeline.hits.words ? query->limit : timeline.count))
            return;
    }
}

bool items_query(struct txn *txn, const struct item_query *query, enum query_effort effort,
                 struct item_page *page, struct error *error)
{
    if (query->forward && !event_log_can_follow(txn, GREATER(page->reached, page->known_pruned),
                                                query->filter->feed_events, error))
        return false;
    uint64_t end = query->before ? query->before - 1 : txn_totals(txn)->head;
    struct query_plan plan = {
        .walk = {.txn = txn,
                 .forward = query->forward,
                 .is_patient = effort == EFFORT_PATIENT,
                 .effort = effort},
        .filter = query->filter,
        .search = query->search,
        .loaded.cache = query->cache,
    };
    plan.walk.last = walk_flip(&plan.walk, query->forward ? end : event_log_start(txn) + 1);
    page->state = PAGE_UNFINISHED;
    (query->by_date ? fill_by_date : fill_in_log_order)(&plan, query, page);
    query_plan_close(&plan);
    return txn_is_sound(txn, error);
}
