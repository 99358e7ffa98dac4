#include "search/filter_index.h"

#include "base/memory.h"
#include "catalog/subscription_index.h"
#include "catalog/trees.h"

#include <stdlib.h>

/* Keys of different kinds may collide, which only costs a filter that is tried in vain. */
enum {
    KEY_OF_EVERY_EVENT = 0,
    KEY_OF_FEED_EVENTS = -1, /* and of deletions, which have no words */
};

struct filter_link {
    uint64_t key;
    struct filter_index_entry *entry;
    struct filter_link *previous, *next;
    uint64_t walked_for; /* in a chain's first link: the last event for which the chain was walked */
};

void filter_index_free(struct filter_index *filter_index)
{
    table_free(&filter_index->chains);
}

/* Keys of which a passing event must have one. */
struct filter_keys {
    uint64_t values[FILTER_MAX_VALUES + EXPRESSION_MAX_PHRASES + 1];
    size_t count;
    bool on_words, on_selections;
};

/* False, with nothing added, if an item can match without having any one term. */
static bool add_word_keys(struct filter_keys *keys, const struct expression *expression)
{
    const struct phrase *phrase = expression->phrase;
    if (expression->negated || (phrase && !phrase->term_count))
        return false;
    if (phrase) {
        struct term_range terms = phrase->terms[0];
        keys->values[keys->count++] = terms.first == terms.last ? terms.first : term_stem(terms.first);
        return true;
    }
    size_t before = keys->count;
    for (size_t i = 0; i < expression->count; i++) {
        bool added = add_word_keys(keys, &expression->parts[i]);
        if (added && expression->kind == EXPRESSION_ALL)
            return true;
        if (!added && expression->kind == EXPRESSION_ANY) {
            keys->count = before;
            break;
        }
    }
    return keys->count > before;
}

static void choose_keys(struct filter_keys *keys, const struct filter *filter)
{
    if (filter->key_count) {
        for (size_t i = 0; i < filter->key_count; i++)
            keys->values[keys->count++] = filter->keys[i].feed;
    } else if (filter->feed_count) {
        for (size_t i = 0; i < filter->feed_count; i++)
            keys->values[keys->count++] = filter->feeds[i];
    } else if (filter->expression && add_word_keys(keys, filter->expression)) {
        keys->on_words = true;
    } else if (filter->selection_count) {
        keys->on_selections = true;
        for (const struct selection *each = filter->selections; keys->count < filter->selection_count; each++)
            keys->values[keys->count++] = each->subscriber ? each->subscriber : each->tag;
    } else {
        keys->values[keys->count++] = KEY_OF_EVERY_EVENT;
    }
    if (filter->feed_events)
        keys->values[keys->count++] = (uint64_t)KEY_OF_FEED_EVENTS;
}

void filter_index_add(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    struct filter_keys keys = {0};
    choose_keys(&keys, entry->filter);
    entry->link_count = keys.count;
    entry->links = memory_zeroed(keys.count * sizeof *entry->links);
    for (size_t i = 0; i < keys.count; i++) {
        struct filter_link *link = &entry->links[i];
        uint64_t key = keys.values[i];
        *link =
            (struct filter_link){.key = key, .entry = entry, .next = table_get(&filter_index->chains, key)};
        if (link->next)
            link->next->previous = link;
        table_put(&filter_index->chains, key, link);
    }
    filter_index->count++;
    filter_index->on_words += entry->on_words = keys.on_words;
    filter_index->on_selections += entry->on_selections = keys.on_selections;
}

void filter_index_remove(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    for (size_t i = 0; i < entry->link_count; i++) {
        struct filter_link *link = &entry->links[i];
        if (link->next)
            link->next->previous = link->previous;
        if (link->previous)
            link->previous->next = link->next;
        else if (link->next)
            table_put(&filter_index->chains, link->key, link->next);
        else
            table_remove(&filter_index->chains, link->key);
    }
    free(entry->links);
    entry->links = NULL;
    filter_index->count--;
    filter_index->on_words -= entry->on_words;
    filter_index->on_selections -= entry->on_selections;
}

struct filter_lookup {
    struct filter_index *filter_index;
    struct loaded_event *loaded;
    struct filter_index_entry *found;
};

/* A text may have the same word thousands of times, and its chain is walked only for the first. */
static void try_chain(struct filter_lookup *lookup, struct filter_link *link)
{
    if (!link || link->walked_for == lookup->loaded->event.sequence)
        return;
    link->walked_for = lookup->loaded->event.sequence;
    for (; link; link = link->next) {
        struct filter_index_entry *entry = link->entry;
        if (entry->judged >= lookup->loaded->event.sequence)
            continue;
        entry->judged = lookup->loaded->event.sequence;
        entry->next = lookup->found;
        lookup->found = entry;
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
        if (term) {
            try_key(lookup, term);
            try_key(lookup, term_stem(term));
        }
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

/* The same for the readers that merges have brought to the feed. */
static bool try_windows(struct filter_lookup *lookup)
{
    size_t tried = 0;
    for (struct audience audience = {0};
         windows_next_audience(lookup->loaded->txn, lookup->loaded->event.feed, &audience);) {
        if (++tried > lookup->filter_index->count)
            return false;
        try_key(lookup, audience.feed         ? audience.feed
                        : audience.subscriber ? audience.subscriber
                                              : audience.tag);
    }
    return true;
}

struct filter_index_entry *filter_index_find(struct filter_index *filter_index, struct loaded_event *loaded)
{
    struct filter_lookup lookup = {filter_index, loaded, NULL};
    if (!event_has_item(&loaded->event) || loaded->item.deleted)
        try_key(&lookup, (uint64_t)KEY_OF_FEED_EVENTS);
    if (!event_has_item(&loaded->event))
        return lookup.found;
    try_key(&lookup, KEY_OF_EVERY_EVENT);
    try_key(&lookup, loaded->event.feed);
    if (filter_index->on_words)
        try_words(&lookup);
    if (!try_windows(&lookup) || (filter_index->on_selections && !try_subscriptions(&lookup))) {
        size_t position = 0;
        for (struct filter_link *link; (link = table_next(&filter_index->chains, &position));)
            try_chain(&lookup, link);
    }
    return lookup.found;
}
