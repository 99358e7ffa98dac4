#include "search/match.h"

#include "catalog/feed_metadata.h"

bool match_compile(struct arena *arena, const struct item_filter *given, struct filter *filter,
                   struct error *error)
{
    *filter = filter_of(arena, given);
    if (string_is_empty(given->words))
        return true;
    struct expression *expression = ARENA_NEW(arena, struct expression, 1);
    filter->expression = expression;
    return expression_parse(arena, bytes_of(given->words), given->has_operators, expression, error);
}

bool loaded_event_load(struct loaded_event *loaded, struct txn *txn, uint64_t sequence)
{
    loaded->txn = txn;
    loaded->has_words = false;
    return event_log_get(txn, sequence, &loaded->event, &loaded->item);
}

const struct words *loaded_event_words(struct loaded_event *loaded)
{
    if (loaded->has_words)
        return &loaded->words;
    loaded->has_words = true;
    item_fields_load(&loaded->fields, loaded->txn, &loaded->item);
    words_set_item(&loaded->words, &loaded->fields,
                   feed_metadata_get(loaded->txn, loaded->event.feed).fields[FEED_LANGUAGE]);
    return &loaded->words;
}

void loaded_event_free(struct loaded_event *loaded)
{
    words_free(&loaded->words);
    item_fields_free(&loaded->fields);
    loaded->has_words = false;
}

enum filter_result match_event(const struct filter *filter, struct loaded_event *loaded)
{
    enum filter_result result = filter_judge(filter, loaded->txn, &loaded->event, &loaded->item);
    if (result != FILTER_PASSES || !filter->expression)
        return result;
    bool matches =
        !loaded->item.deleted && expression_matches(filter->expression, loaded_event_words(loaded));
    return matches ? FILTER_PASSES : FILTER_FAILS;
}
