#include "search/match.h"

#include "base/spill.h"
#include "base/url/link.h"
#include "catalog/feed_metadata.h"
#include "items/cache.h"
#include "search/text/skim.h"
#include "search/text/story.h"

enum {
    HUGE_ITEM = 1 << 20, /* its words may take over ten times as much */
};

bool match_compile(struct arena *arena, const struct item_filter *given, struct filter *filter,
                   struct error *error)
{
    *filter = filter_of(arena, given);
    if (string_is_empty(given->words))
        return true;
    struct expression *expression = ARENA_NEW(arena, struct expression, 1);
    filter->expression = expression;
    return expression_parse(arena, bytes_of(given->words), expression, error);
}

bool loaded_event_load(struct loaded_event *loaded, struct txn *txn, uint64_t sequence)
{
    loaded->txn = txn;
    loaded->indexed = (struct phrase_facts){0};
    loaded->has_fields = loaded->has_words = loaded->has_link = false;
    return event_log_get(txn, sequence, &loaded->event, &loaded->item);
}

const struct spill *loaded_event_spill(const struct loaded_event *loaded)
{
    return version_size(&loaded->item.version) >= HUGE_ITEM ? txn_spill(loaded->txn) : NULL;
}

static const struct item_fields *fields_of(struct loaded_event *loaded)
{
    if (loaded->has_fields)
        return &loaded->fields;
    const struct spill *outer = spill_enter(loaded_event_spill(loaded));
    if (!loaded->cache ||
        !item_cache_load(loaded->cache, &loaded->fields, loaded->txn, &loaded->event, &loaded->item))
        item_fields_load(&loaded->fields, loaded->txn, &loaded->item);
    spill_leave(outer);
    loaded->has_fields = true;
    return &loaded->fields;
}

uint64_t loaded_event_link(struct loaded_event *loaded)
{
    if (loaded->has_link)
        return loaded->link;
    struct arena arena = {0};
    loaded->has_link = true;
    loaded->link = 0;
    if (event_has_item(&loaded->event))
        loaded->link = link_hash(bytes_of(stored_text(&arena, item_field(fields_of(loaded), ENTRY_URL))));
    arena_free(&arena);
    return loaded->link;
}

uint64_t loaded_event_story(struct loaded_event *loaded)
{
    if (!event_has_item(&loaded->event))
        return 0;
    return story_hash(stored_escaped_text(item_field(fields_of(loaded), ENTRY_TITLE)));
}

const struct words *loaded_event_words(struct loaded_event *loaded)
{
    if (loaded->has_words)
        return &loaded->words;
    loaded->has_words = true;
    const struct spill *outer = spill_enter(loaded_event_spill(loaded));
    words_set_item(&loaded->words, fields_of(loaded),
                   feed_metadata_get(loaded->txn, loaded->event.feed).fields[FEED_LANGUAGE]);
    spill_leave(outer);
    return &loaded->words;
}

void loaded_event_free(struct loaded_event *loaded)
{
    words_free(&loaded->words);
    item_fields_free(&loaded->fields);
    loaded->has_fields = loaded->has_words = loaded->has_link = false;
}

static bool match_expression(const struct expression *expression, struct loaded_event *loaded)
{
    /* The index has the words of all an item's versions and stand-ins, and may lack those of the latest. */
    const struct item *item = &loaded->item;
    bool is_as_indexed = item->sequence == loaded->event.sequence && item_writes(item) == 1 &&
                         !item->is_lent && !item->stand_in;
    struct phrase_facts facts = is_as_indexed ? loaded->indexed : (struct phrase_facts){0};
    enum skim_result result = skim_item(expression, NULL, facts, NULL);
    if (result == SKIM_UNSURE && !loaded->has_words)
        result = skim_item(expression, fields_of(loaded), facts, &loaded->words);
    return result == SKIM_UNSURE ? expression_matches(expression, loaded_event_words(loaded))
                                 : result == SKIM_MATCHES;
}

bool match_text(const struct filter *filter, struct loaded_event *loaded)
{
    /* Neither a feed event nor a deleted item has text to match. */
    if (!event_has_item(&loaded->event) || (loaded->item.deleted && filter->feed_events && !filter->link))
        return true;
    if (filter->link && loaded_event_link(loaded) != filter->link)
        return false;
    return !filter->expression || (!loaded->item.deleted && match_expression(filter->expression, loaded));
}

enum filter_result match_event(const struct filter *filter, struct loaded_event *loaded)
{
    struct event event = loaded->event;
    struct item item = loaded->item;
    enum filter_result result = filter_judge(filter, loaded->txn, &event, &item);
    if (result != FILTER_PASSES)
        return result;
    if (!item.stand_in)
        return match_text(filter, loaded) ? result : FILTER_FAILS;
    struct loaded_event shown = {loaded->txn, event, .item = item};
    bool matches = match_text(filter, &shown);
    loaded_event_free(&shown);
    return matches ? result : FILTER_FAILS;
}
