#include "items/filter.h"

struct filter filter_of(struct arena *arena, const struct item_filter *given)
{
    struct filter filter = {
        .feeds = ARENA_NEW(arena, uint64_t, given->feeds.count),
        .keys = ARENA_NEW(arena, struct item_key, given->keys.count),
        .selections = ARENA_NEW(arena, struct selection, given->tags.count + 1),
        .since = given->since,
        .until = given->until,
        .skip_backfill = given->skip_backfill,
        .updates = given->updates,
    };
    for (size_t i = 0; i < given->feeds.count; i++)
        bytes_to_number(bytes_of(given->feeds.values[i]), &filter.feeds[filter.feed_count++]);
    for (size_t i = 0; i < given->keys.count; i++)
        item_key_parse(bytes_of(given->keys.values[i]), &filter.keys[filter.key_count++]);
    for (size_t i = 0; i < given->tags.count; i++)
        filter.selections[filter.selection_count++] = selection_of(given->subscriber, given->tags.values[i]);
    if (!given->tags.count && !string_is_empty(given->subscriber))
        filter.selections[filter.selection_count++] = selection_of(given->subscriber, NULL);
    return filter;
}

uint64_t filter_next_feed(const struct filter *filter, struct txn *txn, struct filter_position *position)
{
    if (filter->key_count)
        return position->index < filter->key_count ? filter->keys[position->index++].feed : 0;
    if (filter->feed_count)
        return position->index < filter->feed_count ? filter->feeds[position->index++] : 0;
    for (; position->index < filter->selection_count; position->index++, position->in_selection = 0) {
        uint64_t feed = selection_next(txn, filter->selections[position->index], &position->in_selection);
        if (feed)
            return feed;
    }
    return 0;
}

static bool admits_feed(const struct filter *filter, uint64_t feed)
{
    for (size_t i = 0; i < filter->feed_count; i++)
        if (filter->feeds[i] == feed)
            return true;
    return !filter->feed_count;
}

static bool admits_key(const struct filter *filter, const struct item *item)
{
    for (size_t i = 0; i < filter->key_count; i++)
        if (item_has_key(item, filter->keys[i]))
            return true;
    return !filter->key_count;
}

static bool selects_feed(const struct filter *filter, struct txn *txn, uint64_t feed)
{
    for (size_t i = 0; i < filter->selection_count; i++)
        if (selection_has(txn, filter->selections[i], feed))
            return true;
    return !filter->selection_count;
}

static bool shows_event(const struct filter *filter, const struct event *event, const struct item *item)
{
    if (!event_has_item(event))
        return false;
    if (item->deleted)
        return filter->updates && event->sequence == item->last_sequence;
    return event_is_edit(event) ? filter->updates : !(filter->skip_backfill && item->backfill);
}

/* Whether any date from `earliest` to `latest` will do. */
static bool admits_dates(const struct filter *filter, int64_t earliest, int64_t latest)
{
    if (filter->since == DATE_ABSENT && filter->until == DATE_ABSENT)
        return true;
    return latest != DATE_ABSENT && earliest <= latest && latest >= filter->since &&
           (filter->until == DATE_ABSENT || earliest < filter->until);
}

enum filter_result filter_judge(const struct filter *filter, struct txn *txn, const struct event *event,
                                const struct item *item)
{
    if (!admits_feed(filter, event->feed) || !shows_event(filter, event, item) || !admits_key(filter, item) ||
        !admits_dates(filter, item->version.published, item->version.published))
        return FILTER_FAILS;
    return selects_feed(filter, txn, event->feed) ? FILTER_PASSES : FILTER_OTHER_FEED;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
