/* With thousands of consumers waiting, trying each filter on each event would cost too much. So each filter
 * is listed under keys of which a passing event must have one: its feed, a word, a subscriber or a tag. An
 * event is tried only on the filters under its own keys. A zeroed index is empty and ready. One thread at a
 * time. */
#pragma once

#include "base/table.h"
#include "search/match.h"

struct filter_index {
    struct table chains;                   /* key -> the first link of the entries under it */
    size_t count, on_words, on_selections; /* entries: all, and those under keys of these kinds */
};

/* One filter. The caller owns it: set `filter` and `judged`, and zero the rest. */
struct filter_index_entry {
    const struct filter *filter;
    struct filter_link *links; /* one for each key; NULL unless it is in an index */
    size_t link_count;
    bool on_words, on_selections; /* the kind of its keys */
    uint64_t judged;              /* the last event that it was found for; it is not found for earlier ones */
    struct filter_index_entry *next; /* in a result */
};

/* It must be empty. */
void filter_index_free(struct filter_index *filter_index);

void filter_index_add(struct filter_index *filter_index, struct filter_index_entry *entry);
void filter_index_remove(struct filter_index *filter_index, struct filter_index_entry *entry);

/* The entries whose filters the event may pass, as a list. It is for the caller to try them. */
struct filter_index_entry *filter_index_find(struct filter_index *filter_index, struct loaded_event *loaded);
