#include "search/query_plan.h"

#include "base/memory.h"
#include "items/feed_event_log.h"
#include "search/finder.h"
#include "search/index/run.h"

#include <stdlib.h>

enum {
    BYTES_TOKENISED_PER_EFFORT = 256,
    BYTES_SKIMMED_PER_EFFORT = 2048,
    PHRASES_PER_TOKENISING = 8, /* looking for so many in a text costs about as much as tokenising it */
    /* With fewer events than this left to read, an index cannot save what it costs to open. */
    EVENTS_WORTH_AN_INDEX = 8,
    MOST_NAMED_EVENTS = 16384,
    EVENTS_PER_READ = 256,
};

struct lookup *query_plan_lookup(struct query_plan *plan)
{
    if (!plan->lookup)
        plan->lookup = lookup_open(plan->search, &plan->walk, plan->filter->link || plan->filter->unique);
    return lookup_has_failed(plan->lookup) ? NULL : plan->lookup;
}

struct named_events {
    struct query_plan *plan;
    struct sequences sequences;
};

/* An item's edits are somewhere among its feed's events. True once there are too many to be of use. */
static bool add_events_of(void *context, uint64_t sequence)
{
    struct named_events *named = context;
    struct sequences *sequences = &named->sequences;
    struct txn *txn = named->plan->walk.txn;
    sequences_add(sequences, sequence);
    struct item item;
    if (named->plan->filter->updates && event_log_get_item(txn, sequence, &item))
        while (sequence < item.last_sequence && sequences->count < MOST_NAMED_EVENTS) {
            size_t count = event_log_of_feed(txn, item.feed, sequence, true,
                                             sequences_reserve(sequences, EVENTS_PER_READ), EVENTS_PER_READ);
            sequences->count += count;
            sequence = count ? sequences->values[sequences->count - 1] : item.last_sequence;
        }
    return sequences->count >= MOST_NAMED_EVENTS;
}

/* False if they cannot be listed. */
static bool list_named_events(struct named_events *named)
{
    struct query_plan *plan = named->plan;
    const struct filter *filter = plan->filter;
    struct item item;
    for (size_t i = 0; i < filter->key_count; i++)
        if (item_key_find(plan->walk.txn, filter->keys[i], &item) && add_events_of(named, item.sequence))
            return false;
    if (filter->key_count)
        return true;
    struct link_search wanted = {.link = filter->link,
                                 .before = UINT64_MAX,
                                 .filter = filter,
                                 .feeds = &plan->feeds,
                                 .reserve = plan->walk.effort / 2,
                                 .accept = add_events_of,
                                 .context = named};
    return plan->search && query_plan_lookup(plan) &&
           lookup_find_link(plan->lookup, &wanted, &(struct link_position){0}) == LINK_NONE_LEFT &&
           !lookup_has_failed(plan->lookup);
}

static void open_named(struct query_plan *plan)
{
    struct named_events named = {.plan = plan};
    if (list_named_events(&named)) {
        sequences_normalise(&named.sequences, 0);
        plan->named = ranks_of(&plan->walk, named.sequences.values, named.sequences.count);
    }
    free(named.sequences.values);
}

void query_plan_open(struct query_plan *plan, uint64_t first)
{
    const struct filter *filter = plan->filter;
    struct walk *walk = &plan->walk;
    bool worth_an_index = first <= walk->last && walk->last - first >= EVENTS_WORTH_AN_INDEX;
    if (worth_an_index && (filter->key_count || filter->link))
        open_named(plan);
    plan->merge = feed_merge_open(walk, filter);
    if (!filter->skip_backfill && filter->since == DATE_ABSENT && filter->until == DATE_ABSENT)
        plan->admitted = RANK_END;
    if (worth_an_index && filter->expression && plan->search)
        plan->finder = finder_open(plan->search, walk, filter->expression, filter->updates);
    walk->effort = GREATER(walk->effort, 1);
}

void query_plan_close(struct query_plan *plan)
{
    finder_close(plan->finder);
    lookup_close(plan->lookup);
    loaded_event_free(&plan->loaded);
    loaded_event_free(&plan->earlier);
}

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

static uint64_t seek_item(struct query_plan *plan, uint64_t rank)
{
    struct walk *walk = &plan->walk;
    if (plan->named.values)
        return ranks_seek(&plan->named, rank);
    if (plan->is_at_hole && rank <= walk->last)
        rank = walk_flip(walk, event_log_skip_holes(walk->txn, walk_flip(walk, rank), walk->forward));
    for (uint64_t before = 0; rank != before && rank <= plan->walk.last && plan->walk.effort-- > 0;) {
        before = rank;
        rank = feed_merge_seek(&plan->merge, seek_span(plan, rank));
        if (plan->finder && rank <= plan->walk.last)
            rank = finder_seek(plan->finder, rank);
    }
    return rank;
}

/* Feed events are in none of those indexes, and are only read forward. */
uint64_t query_plan_seek(struct query_plan *plan, uint64_t rank)
{
    const struct filter *filter = plan->filter;
    if (!filter->feed_events)
        return seek_item(plan, rank);
    uint64_t subscriber = filter->selection_count ? filter->selections[0].subscriber : 0;
    uint64_t feed_event = feed_event_log_next(plan->walk.txn, subscriber, rank - 1);
    plan->next_item = seek_item(plan, GREATER(rank, plan->next_item));
    return feed_event && feed_event < plan->next_item ? feed_event : plan->next_item;
}

bool query_plan_admits(struct query_plan *plan, uint64_t sequence)
{
    struct loaded_event *loaded = &plan->loaded;
    plan->is_at_hole = !loaded_event_load(loaded, plan->walk.txn, sequence);
    if (plan->is_at_hole)
        return false;
    enum filter_result result = filter_judge(plan->filter, loaded->txn, &loaded->event, &loaded->item);
    if (result == FILTER_OTHER_FEED && plan->merge.walk)
        feed_merge_gather(&plan->merge);
    plan->walk.effort -= (int64_t)plan->filter->selection_count / 2;
    return result == FILTER_PASSES;
}

struct phrase_facts query_plan_facts(struct query_plan *plan, uint64_t sequence)
{
    return plan->finder ? finder_facts(plan->finder, sequence) : (struct phrase_facts){0};
}

static size_t count_phrases(const struct expression *expression)
{
    size_t count = expression->kind == EXPRESSION_PHRASE;
    for (size_t i = 0; expression->kind != EXPRESSION_PHRASE && i < expression->count; i++)
        count += count_phrases(&expression->parts[i]);
    return count;
}

void query_plan_charge_for_text(struct query_plan *plan, const struct loaded_event *loaded)
{
    if (!loaded->has_fields)
        return;
    const struct expression *expression = plan->filter->expression;
    size_t passes = 1 + (expression ? count_phrases(expression) / PHRASES_PER_TOKENISING : 0);
    size_t rate = loaded->has_words ? BYTES_TOKENISED_PER_EFFORT : BYTES_SKIMMED_PER_EFFORT;
    plan->walk.effort -= 1 + (int64_t)(passes * loaded->fields.text.size / rate);
}
