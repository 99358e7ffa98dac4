#include "items/filter.h"

#include "base/clock.h"
#include "base/url/link.h"
#include "catalog/subscription_index.h"
#include "items/feed_event_log.h"
#include "items/view.h"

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
        .max_age = (int64_t)given->max_age * SECOND,
        .skip_backfill = given->skip_backfill,
        .updates = given->updates,
        .skip_minor = given->skip_minor,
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

bool filter_admits_feed(const struct filter *filter, struct txn *txn, struct window stretch)
{
    for (size_t i = 0; i < filter->feed_count; i++)
        if (filter->feeds[i] == stretch.feed)
            return true;
    for (size_t i = 0; i < filter->feed_count; i++)
        if (windows_hold(txn, (struct audience){.feed = filter->feeds[i]}, stretch))
            return true;
    return !filter->feed_count;
}

bool filter_admits_key(const struct filter *filter, struct item_key key)
{
    for (size_t i = 0; i < filter->key_count; i++)
        if (filter->keys[i].feed == key.feed && filter->keys[i].id_hash == key.id_hash)
            return true;
    return !filter->key_count;
}

static bool selects(const struct filter *filter, struct txn *txn, struct window stretch)
{
    for (size_t i = 0; i < filter->selection_count; i++)
        if (selection_has(txn, filter->selections[i], stretch.feed) ||
            windows_hold(txn, selection_audience(filter->selections[i]), stretch))
            return true;
    return !filter->selection_count;
}

static bool shows_event(const struct filter *filter, const struct event *event, const struct item *item)
{
    if (item->deleted)
        return filter->updates && event->sequence == item->last_sequence;
    if (event_is_edit(event))
        return filter->updates && !(filter->skip_minor && event->change.is_minor);
    return !(filter->skip_backfill && item->backfill) && !(filter->skip_imports && event->via == VIA_IMPORT);
}

/* Whether any date from `earliest` to `latest` will do. */
static bool admits_dates(const struct filter *filter, int64_t earliest, int64_t latest)
{
    if (filter->since == DATE_ABSENT && filter->until == DATE_ABSENT)
        return true;
    return latest != DATE_ABSENT && earliest <= latest && latest >= filter->since &&
           (filter->until == DATE_ABSENT || earliest < filter->until);
}

/* An edit goes by its item's arrival, so a reader that got the item also gets a late correction. */
static bool admits_age(const struct filter *filter, struct txn *txn, const struct event *event,
                       const struct item *item)
{
    if (!filter->max_age || item->version.published == DATE_ABSENT)
        return true;
    struct event arrival = *event;
    if (event_is_edit(event) && !event_log_get(txn, item->sequence, &arrival, NULL))
        return true;
    return item->version.published >= arrival.received_at - filter->max_age;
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
    if (!filter->feed_events || !filter_admits_feed(filter, txn, window_at(event->feed, event->sequence)) ||
        !feed_event_log_get(txn, event->sequence, &stored))
        return false;
    return *stored.subscriber ? selects_subscription(filter, &stored)
                              : selects(filter, txn, window_at(event->feed, event->sequence));
}

enum filter_result filter_judge(const struct filter *filter, struct txn *txn, struct event *event,
                                struct item *item)
{
    if (!event_has_item(event))
        return shows_feed_event(filter, txn, event) ? FILTER_PASSES : FILTER_FAILS;
    if (event_is_edit(event) && !filter->updates)
        return FILTER_FAILS;
    /* Those who have left a feed still get the edits of what it lent them, until they have another copy. */
    struct window now = window_at(event->feed, event->sequence),
                  arrival = window_at(event->feed, event->item);
    if (!filter_admits_feed(filter, txn, now) && !(item->is_lent && filter_admits_feed(filter, txn, arrival)))
        return FILTER_FAILS;
    if (!selects(filter, txn, now) && !(item->is_lent && selects(filter, txn, arrival)))
        return FILTER_OTHER_FEED;
    bool passes = view_event(filter, txn, event, item) && shows_event(filter, event, item) &&
                  filter_admits_key(filter, (struct item_key){item->feed, item->id_hash}) &&
                  admits_dates(filter, item->version.published, item->version.published) &&
                  admits_age(filter, txn, event, item);
    return passes ? FILTER_PASSES : FILTER_FAILS;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
