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

bool sighting_load(struct sighting *sighting, struct txn *txn, uint64_t sequence)
{
    sighting->txn = txn;
    sighting->has_words = false;
    return log_get(txn, sequence, &sighting->event, &sighting->item);
}

const struct words *sighting_words(struct sighting *sighting)
{
    if (sighting->has_words)
        return &sighting->words;
    sighting->has_words = true;
    sighting->words.count = sighting->members.size = 0;
    if (!sighting->item.deleted) {
        log_add_members(sighting->txn, &sighting->members, &sighting->item);
        words_add_members(&sighting->words, buffer_bytes(&sighting->members), sighting->item.version.sizes);
    }
    return &sighting->words;
}

void sighting_free(struct sighting *sighting)
{
    words_free(&sighting->words);
    buffer_free(&sighting->members);
    sighting->has_words = false;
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

enum verdict filter_judge(const struct filter *filter, struct sighting *sighting)
{
    const struct event *event = &sighting->event;
    const struct item *item = &sighting->item;
    if ((filter->feed && event->feed != filter->feed) || !shows_event(filter, event, item) ||
        !admits_dates(filter, item->version.published, item->version.published))
        return VERDICT_FAILS;
    if (filter->has_selection && !selection_has(sighting->txn, filter->selection, event->feed))
        return VERDICT_OTHER_FEED;
    if (filter->has_expression &&
        (item->deleted || !expression_matches(&filter->expression, sighting_words(sighting))))
        return VERDICT_FAILS;
    return VERDICT_PASSES;
}

bool filter_admits_span(const struct filter *filter, const struct span *span)
{
    if (filter->updates && span->has_edits)
        return true;
    return (span->has_live || !filter->skip_backfill) && admits_dates(filter, span->earliest, span->latest);
}
