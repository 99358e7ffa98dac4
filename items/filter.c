#include "items/filter.h"

struct filter filter_of(const struct item_filter *given)
{
    return (struct filter){
        .feed = given->feed,
        .has_selection = !string_is_empty(given->subscriber) || !string_is_empty(given->tag),
        .selection = selection_of(given->subscriber, given->tag),
        .since = given->since,
        .until = given->until,
        .skip_backfill = given->skip_backfill,
        .updates = given->updates,
    };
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
    if ((filter->feed && event->feed != filter->feed) || !shows_event(filter, event, item) ||
        !admits_dates(filter, item->version.published, item->version.published))
        return FILTER_FAILS;
    if (filter->has_selection && !selection_has(txn, filter->selection, event->feed))
        return FILTER_OTHER_FEED;

    return FILTER_PASSES;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
