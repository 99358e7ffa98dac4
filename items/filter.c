#include "items/filter.h"

#include "base/url/link.h"
#include "catalog/feeds.h"
#include "catalog/subscription_index.h"
#include "items/feed_event_log.h"
#include "items/twins.h"

struct filter filter_of(struct arena *arena, const struct item_filter *given)
{
    struct filter filter = {
        .feeds = ARENA_NEW(arena, uint64_t, given->feeds.count),
        .keys = ARENA_NEW(arena, struct item_key, given->keys.count),
        .selections = ARENA_NEW(arena, struct selection, given->tags.count + 1),
        .link = link_hash(bytes_trim(bytes_of(given->url))),
        .unique = given->unique,
        .since = given->since,
        .until = given->until,
        .skip_backfill = given->skip_backfill,
        .updates = given->updates,
        .extensions = given->extensions,
        .feed_events = given->feed_events,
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
    size_t count = filter->feed_count ? filter->feed_count : filter->selection_count;
    for (; position->index < count; *position = (struct filter_position){.index = position->index + 1}) {
        struct audience audience = filter->feed_count
                                       ? (struct audience){.feed = filter->feeds[position->index]}
                                       : selection_audience(filter->selections[position->index]);
        if (!position->at_windows) {
            uint64_t feed = filter->feed_count ? audience.feed
                                               : selection_next(txn, filter->selections[position->index],
                                                                &position->in_selection);
            position->at_windows = filter->feed_count || !feed;
            if (feed)
                return feed;
        }
        position->in_windows = windows_next_feed(txn, audience, position->in_windows);
        if (position->in_windows)
            return position->in_windows;
    }
    return 0;
}

static bool admits_feed(const struct filter *filter, struct txn *txn, uint64_t feed, uint64_t sequence)
{
    for (size_t i = 0; i < filter->feed_count; i++)
        if (filter->feeds[i] == feed)
            return true;
    for (size_t i = 0; i < filter->feed_count; i++)
        if (windows_hold(txn, (struct audience){.feed = filter->feeds[i]}, feed, sequence))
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

static bool selects_event(const struct filter *filter, struct txn *txn, const struct event *event)
{
    for (size_t i = 0; i < filter->selection_count; i++)
        if (selection_has(txn, filter->selections[i], event->feed) ||
            windows_hold(txn, selection_audience(filter->selections[i]), event->feed, event->sequence))
            return true;
    return !filter->selection_count;
}

static bool shows_event(const struct filter *filter, const struct event *event, const struct item *item)
{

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

/* Whether the item came to the filter's readers when it was new, and not with a feed that a merge gave them
 * later. */
static bool was_received(const struct filter *filter, struct txn *txn, const struct item *item)
{
    bool selected = !filter->selection_count;
    for (size_t i = 0; i < filter->selection_count && !selected; i++)
        selected = selection_received(txn, filter->selections[i], item->feed, item->sequence);
    return selected && admits_key(filter, item) && admits_feed(filter, txn, item->feed, item->sequence);
}

/* The feed that is fetched for the item. Twins with the same source get the same edits. */
static uint64_t source_of(struct txn *txn, const struct item *item)
{
    struct feed feed;
    return feeds_get(txn, item->feed, &feed) && feed.merged_into ? feed.merged_into : item->feed;
}

/* Whether the filter's readers get this article from the other feed of a merge. */
static bool twin_stands_in(const struct filter *filter, struct txn *txn, const struct event *event,
                           const struct item *item)
{
    for (struct item twin = {0}; twins_next(txn, item->sequence, &twin);) {
        bool does_as_well = event_is_edit(event) ? source_of(txn, &twin) == source_of(txn, item)
                                                 : !(filter->skip_backfill && twin.backfill);
        if (does_as_well && was_received(filter, txn, &twin) &&
            (twin.sequence < item->sequence || !was_received(filter, txn, item)))
            return true;
    }
    return false;
}

/* By the subscription as it was, since after `unsubscribed` there is none to ask. */
static bool selects_subscription(const struct filter *filter, const struct feed_event *event)
{
    uint64_t subscriber = subscriber_hash(event->subscriber);
    for (size_t i = 0; i < filter->selection_count; i++) {
        struct selection selection = filter->selections[i];
        bool has_tag = !selection.tag;
        for (size_t tag = 0; tag < event->tag_count && !has_tag; tag++)
            has_tag = tag_hash(event->tags[tag]) == selection.tag;
        if (has_tag && (!selection.subscriber || selection.subscriber == subscriber))
            return true;
    }
    return !filter->selection_count;
}

/* Only `feed`, `subscriber` and `tag` apply: the other filters are about items. */
static bool shows_feed_event(const struct filter *filter, struct txn *txn, const struct event *event)
{
    struct feed_event stored;
    if (!filter->feed_events || !admits_feed(filter, txn, event->feed, event->sequence) ||
        !feed_event_log_get(txn, event->sequence, &stored))
        return false;
    return *stored.subscriber ? selects_subscription(filter, &stored) : selects_event(filter, txn, event);
}

enum filter_result filter_judge(const struct filter *filter, struct txn *txn, const struct event *event,
                                const struct item *item)
{
    if (!event_has_item(event))
        return shows_feed_event(filter, txn, event) ? FILTER_PASSES : FILTER_FAILS;
    if (!admits_feed(filter, txn, event->feed, event->sequence) || !shows_event(filter, event, item) ||
        !admits_key(filter, item) || !admits_dates(filter, item->version.published, item->version.published))
        return FILTER_FAILS;
    if (!selects_event(filter, txn, event))
        return FILTER_OTHER_FEED;
    return twin_stands_in(filter, txn, event, item) ? FILTER_FAILS : FILTER_PASSES;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
