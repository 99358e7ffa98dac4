/* Tells which of many filters an event passes, at a cost that follows the matches and not the filters. Each
 * filter hangs on keys of which a passing event must have one: its feed, a word, a subscriber or a tag. A
 * zeroed filter_index is empty and ready. One thread at a time. */
#pragma once

#include "base/table.h"
#include "search/match.h"

struct filter_index {
    struct table hooks; /* key -> the first hook that hangs on it */
    size_t count, on_words, on_selections;
};

/* It lives inside its owner, and begins zeroed but for the filter. */
struct filter_index_entry {
    const struct filter *filter;
    struct hook *hooks; /* NULL unless it is in a filter_index */
    size_t hook_count;
    uint64_t judged; /* the last event that it was tried on; it is not tried on earlier ones */
    struct filter_index_entry *next; /* in a result */
};

/* It must be empty. */
void filter_index_free(struct filter_index *filter_index);

void filter_index_add(struct filter_index *filter_index, struct filter_index_entry *entry);
void filter_index_remove(struct filter_index *filter_index, struct filter_index_entry *entry);

/* The entries whose filters the event passes, as a list. */
struct filter_index_entry *filter_index_match(struct filter_index *filter_index, struct loaded_event *loaded);
