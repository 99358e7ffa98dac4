/* Pages, streams and webhooks must agree on what a filter lets through, so they all decide here, one event at
 * a time. An index only says which events are worth asking about, and which words an unchanged item has. Any
 * thread may call. */
#pragma once

#include "items/filter.h"
#include "search/text/expression.h"

/* Fails with ERROR_INVALID if `words` cannot be searched for. The filter points into `arena`. */
bool match_compile(struct arena *arena, const struct item_filter *given, struct filter *filter,
                   struct error *error);

/* An event under examination. Its text is read once, and only if it is needed. A zeroed
 * one is ready, and can be loaded again and again. */
struct loaded_event {
    struct txn *txn;
    struct event event;
    struct item item;
    bool has_fields, has_words, has_link;
    uint64_t link;
    struct phrase_facts indexed; /* of the filter's phrases; whoever has an index sets it after loading */
    struct words words;
    struct item_fields fields;
    struct item_cache *cache; /* if set, the text is taken from there where possible */
};

/* False if the event is not kept. */
bool loaded_event_load(struct loaded_event *loaded, struct txn *txn, uint64_t sequence);
const struct words *loaded_event_words(struct loaded_event *loaded);
/* The link_hash() of its item's url. */
uint64_t loaded_event_link(struct loaded_event *loaded);
/* The story_hash() of its item's title. */
uint64_t loaded_event_story(struct loaded_event *loaded);
/* What to spill_enter() for work on its text or words. NULL unless the item is huge. */
const struct spill *loaded_event_spill(const struct loaded_event *loaded);

void loaded_event_free(struct loaded_event *loaded);

static inline bool filter_reads_text(const struct filter *filter)
{
    return filter->expression || filter->link || filter->unique;
}

/* By the filter's link and words alone. */
bool match_text(const struct filter *filter, struct loaded_event *loaded);

/* By all but `unique`, which takes other events: see unique.h. It leaves the event as it is, so
 * that other filters can be tried on it. */
enum filter_result match_event(const struct filter *filter, struct loaded_event *loaded);
