#include "search/unique.h"

#include "base/memory.h"
#include "catalog/windows.h"

#include <stdlib.h>

#define STORY_LIFE (3 * DAY)
/* The log's order is not quite that of its times, since clocks differ and are set back. */
#define CLOCK_SLACK (STORY_PERIOD - STORY_LIFE)

/* The item that is judged. */
struct repeat_search {
    struct query_plan *plan;
    uint64_t link, story;
    int64_t arrived_at, date; /* only with a story */
};

/* A first fetch brings years of items at once, so their dates must be close as well as their arrivals. */
static bool is_recent(const struct repeat_search *search, const struct loaded_event *earlier)
{
    int64_t age = search->arrived_at - earlier->event.received_at;
    return age >= -CLOCK_SLACK && age <= STORY_LIFE &&
           llabs(search->date - lookup_date_of(earlier)) <= STORY_LIFE;
}

/* Whether the item came while its feed took the place of `merged`. To readers, the two are then one feed. */
static bool came_in_place_of(struct txn *txn, const struct item *item, uint64_t merged)
{
    return windows_hold(txn, (struct audience){.feed = merged}, window_at(item->feed, item->sequence));
}

static bool is_repeated(void *context, uint64_t sequence)
{
    const struct repeat_search *search = context;
    struct query_plan *plan = search->plan;
    struct loaded_event *earlier = &plan->earlier;
    const struct item *item = &plan->loaded.item;
    bool passes =
        loaded_event_load(earlier, plan->walk.txn, sequence) &&
        filter_judge(plan->filter, earlier->txn, &earlier->event, &earlier->item) == FILTER_PASSES &&
        !came_in_place_of(earlier->txn, item, earlier->item.feed) &&
        !came_in_place_of(earlier->txn, &earlier->item, item->feed) &&
        ((search->link && loaded_event_link(earlier) == search->link) ||
         (search->story && is_recent(search, earlier) && loaded_event_story(earlier) == search->story)) &&
        match_text(plan->filter, earlier);
    plan->walk.effort -= 1 + (int64_t)plan->filter->selection_count / 2;
    query_plan_charge_for_text(plan, earlier);
    return passes;
}

static struct repeat_search search_for(struct query_plan *plan)
{
    struct repeat_search search = {.plan = plan, .link = loaded_event_link(&plan->loaded)};
    struct loaded_event arrival = {.item = plan->loaded.item};
    if (plan->filter->unique == UNIQUE_STORY && (search.story = loaded_event_story(&plan->loaded)) &&
        event_log_get(plan->walk.txn, arrival.item.sequence, &arrival.event, NULL)) {
        search.arrived_at = arrival.event.received_at;
        search.date = lookup_date_of(&arrival);
    }
    return search;
}

enum query_verdict unique_judge(struct query_plan *plan, struct unique_progress *progress)
{
    const struct item *item = &plan->loaded.item;
    struct repeat_search search = search_for(plan);
    if (!search.link && !search.story)
        return QUERY_PASSES;
    if (!query_plan_lookup(plan))
        return QUERY_UNDECIDED;
    if (progress->item != item->sequence || progress->writes != item_writes(item))
        *progress = (struct unique_progress){.item = item->sequence, .writes = item_writes(item)};

    const uint64_t links[] = {search.link, lookup_story_link(search.story, search.arrived_at + CLOCK_SLACK),
                              lookup_story_link(search.story, search.arrived_at - STORY_LIFE)};
    struct link_search wanted = {.before = item->sequence,
                                 .except_feed = item->feed,
                                 .filter = plan->filter,
                                 .feeds = &plan->feeds,
                                 .accept = is_repeated,
                                 .context = &search};
    enum link_result result = LINK_NONE_LEFT;
    while (result == LINK_NONE_LEFT && progress->link < COUNT_OF(links)) {
        wanted.link = links[progress->link];
        if (wanted.link)
            result = lookup_find_link(plan->lookup, &wanted, &progress->position);
        if (result == LINK_NONE_LEFT) {
            progress->link++;
            progress->position = (struct link_position){0};
        }
    }
    bool has_failed = lookup_has_failed(plan->lookup);
    if (has_failed || result != LINK_UNFINISHED)
        *progress = (struct unique_progress){0};
    if (result == LINK_ACCEPTED)
        return QUERY_FAILS;
    return has_failed || result == LINK_UNFINISHED ? QUERY_UNDECIDED : QUERY_PASSES;
}
