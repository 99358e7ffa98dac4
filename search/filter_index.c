#include "search/filter_index.h"

#include "base/memory.h"
#include "catalog/subscription_index.h"
#include "catalog/trees.h"

#include <stdlib.h>

/* Keys of different kinds may collide, which only costs a filter that is tried in vain. */
enum {
    KEY_OF_EVERY_EVENT = 0,
};

struct filter_link {
    uint64_t key;
    struct filter_index_entry *entry;
    struct filter_link *previous, *next;
};

void filter_index_free(struct filter_index *filter_index)
{
    table_free(&filter_index->chains);
}

/* The clause whose words are the filter's keys, or NULL if it has other keys. */
static const struct clause *key_clause(const struct filter *filter)
{
    if (filter_names_feeds(filter) || !filter->expression)
        return NULL;
    for (size_t i = 0; i < filter->expression->count; i++)
        if (!filter->expression->clauses[i].has_negation)
            return &filter->expression->clauses[i];
    return NULL;
}

static bool is_keyed_by_selection(const struct filter *filter)
{
    return filter->selection_count && !filter_names_feeds(filter) && !key_clause(filter);
}

static size_t count_plain_keys(const struct filter *filter)
{
    return filter->key_count    ? filter->key_count
           : filter->feed_count ? filter->feed_count
                                : GREATER(filter->selection_count, 1);
}

static uint64_t plain_key(const struct filter *filter, size_t index)
{
    if (filter_names_feeds(filter))
        return filter->key_count ? filter->keys[index].feed : filter->feeds[index];
    if (!filter->selection_count)
        return KEY_OF_EVERY_EVENT;
    struct selection selection = filter->selections[index];
    return selection.subscriber ? selection.subscriber : selection.tag;
}

void filter_index_add(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    const struct clause *clause = key_clause(entry->filter);
    entry->link_count = clause ? clause->count : count_plain_keys(entry->filter);
    entry->hooks = memory_zeroed(entry->link_count * sizeof *entry->hooks);
    for (size_t i = 0; i < entry->link_count; i++) {
        struct filter_link *link = &entry->hooks[i];
        uint64_t key = clause ? clause->phrases[i].terms[0] : plain_key(entry->filter, i);
        *link =
            (struct filter_link){.key = key, .entry = entry, .next = table_get(&filter_index->chains, key)};
        if (link->next)
            link->next->previous = link;
        table_put(&filter_index->chains, key, link);
    }
    filter_index->count++;
    filter_index->on_words += clause != NULL;
    filter_index->on_selections += is_keyed_by_selection(entry->filter);
}

void filter_index_remove(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    for (size_t i = 0; i < entry->link_count; i++) {
        struct filter_link *link = &entry->hooks[i];
        if (link->next)
            link->next->previous = link->previous;
        if (link->previous)
            link->previous->next = link->next;
        else if (link->next)
            table_put(&filter_index->chains, link->key, link->next);
        else
            table_remove(&filter_index->chains, link->key);
    }
    free(entry->hooks);
    entry->hooks = NULL;
    filter_index->count--;
    filter_index->on_words -= key_clause(entry->filter) != NULL;
    filter_index->on_selections -= is_keyed_by_selection(entry->filter);
}

struct filter_lookup {
    struct filter_index *filter_index;
    struct loaded_event *loaded;
    struct filter_index_entry *passed;
};

static void try_chain(struct filter_lookup *lookup, const struct filter_link *link)
{
    for (; link; link = link->next) {
        struct filter_index_entry *entry = link->entry;
        if (entry->judged >= lookup->loaded->event.sequence)
            continue;
        entry->judged = lookup->loaded->event.sequence;
        if (match_event(entry->filter, lookup->loaded) == FILTER_PASSES) {
            entry->next = lookup->passed;
            lookup->passed = entry;
        }
    }
}

static void try_key(struct filter_lookup *lookup, uint64_t key)
{
    try_chain(lookup, table_get(&lookup->filter_index->chains, key));
}

static void try_words(struct filter_lookup *lookup)
{
    const struct words *words = loaded_event_words(lookup->loaded);
    for (size_t i = 0; i < words->count; i++) {
        uint64_t term = words_term(words, i), pair = words_pair_term(words, i);
        if (term)
            try_key(lookup, term);
        if (pair)
            try_key(lookup, pair);
    }
}

/* False if the feed has so many subscriptions that trying every filter is cheaper. */
static bool try_subscriptions(struct filter_lookup *lookup)
{
    struct txn *txn = lookup->loaded->txn;
    size_t tried = 0;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(lookup->loaded->event.feed));
         scan_next(&scan);) {
        if (++tried > lookup->filter_index->count)
            return false;
        try_key(lookup, key_number(scan.row.key, 1));
        struct subscription subscription;
        if (subscriptions_get(txn, key_number(scan.row.key, 2), &subscription))
            for (size_t i = 0; i < subscription.tag_count; i++)
                try_key(lookup, tag_hash(subscription.tags[i]));
    }
    return true;
}

static void try_windows(struct filter_lookup *lookup)
{
    for (struct audience audience = {0};
         windows_next_audience(lookup->loaded->txn, lookup->loaded->event.feed, &audience);)
        try_key(lookup, audience.feed         ? audience.feed
                        : audience.subscriber ? audience.subscriber
                                              : audience.tag);
}

struct filter_index_entry *filter_index_match(struct filter_index *filter_index, struct loaded_event *loaded)
{
    struct filter_lookup lookup = {filter_index, loaded, NULL};
    try_key(&lookup, KEY_OF_EVERY_EVENT);
    try_key(&lookup, loaded->event.feed);
    try_windows(&lookup);
    if (filter_index->on_words)
        try_words(&lookup);
    if (filter_index->on_selections && !try_subscriptions(&lookup)) {
        size_t position = 0;
        for (const struct filter_link *link; (link = table_next(&filter_index->chains, &position));)
            try_chain(&lookup, link);
    }
    return lookup.passed;
}
