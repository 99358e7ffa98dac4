#include "items/filter.h"

bool filter_compile(struct arena *arena, const struct item_filter *given, struct filter *filter,
                    struct error *error)
{
    const char *subscriber = string_is_empty(given->subscriber) ? NULL : given->subscriber;
    const char *tag = string_is_empty(given->tag) ? NULL : given->tag;
    *filter = (struct filter){
        .feed = given->feed,
        .has_selection = subscriber || tag,
        .has_expression = !string_is_empty(given->words),
        .since = given->since,
        .until = given->until,
        .skip_backfill = given->skip_backfill,
        .updates = given->updates,
    };
    if (filter->has_selection)
        filter->selection = selection_of(subscriber, tag);
    return expression_parse(arena, bytes_of(given->words), &filter->expression, error);
}

bool loaded_event_load(struct loaded_event *loaded_event, struct txn *txn, uint64_t sequence)
{
    loaded_event->txn = txn;
    loaded_event->has_words = false;
    return event_log_get(txn, sequence, &loaded_event->event, &loaded_event->item);
}

const struct words *loaded_event_words(struct loaded_event *loaded_event)
{
    if (loaded_event->has_words)
        return &loaded_event->words;
    loaded_event->has_words = true;
    loaded_event->words.count = loaded_event->members.size = 0;
    if (!loaded_event->item.deleted) {
        event_log_add_members(loaded_event->txn, &loaded_event->members, &loaded_event->item);
        words_add_members(&loaded_event->words, buffer_bytes(&loaded_event->members),
                          loaded_event->item.version.sizes);
    }
    return &loaded_event->words;
}

void loaded_event_free(struct loaded_event *loaded_event)
{
    words_free(&loaded_event->words);
    buffer_free(&loaded_event->members);
    loaded_event->has_words = false;
}

static bool shows_event(const struct filter *filter, const struct event *event, const struct item *item)
{
    if (item->deleted)
        return filter->updates && event->sequence == item->last_sequence;
    return event->kind == EVENT_NEW ? !(filter->skip_backfill && item->backfill) : filter->updates;
}

/* Whether any date from `earliest` to `latest` will do. */
static bool admits_dates(const struct filter *filter, int64_t earliest, int64_t latest)
{
    if (filter->since == DATE_ABSENT && filter->until == DATE_ABSENT)
        return true;
    return latest != DATE_ABSENT && earliest <= latest && latest >= filter->since &&
           (filter->until == DATE_ABSENT || earliest < filter->until);
}

enum filter_result filter_judge(const struct filter *filter, struct loaded_event *loaded_event)
{
    const struct event *event = &loaded_event->event;
    const struct item *item = &loaded_event->item;
    if ((filter->feed && event->feed != filter->feed) || !shows_event(filter, event, item) ||
        !admits_dates(filter, item->version.published, item->version.published))
        return FILTER_FAILS;
    if (filter->has_selection && !selection_has(loaded_event->txn, filter->selection, event->feed))
        return FILTER_OTHER_FEED;
    if (filter->has_expression &&
        (item->deleted || !expression_matches(&filter->expression, loaded_event_words(loaded_event))))
        return FILTER_FAILS;
    return FILTER_PASSES;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
