#include "search/filter_index.h"

#include "base/memory.h"
#include "catalog/readers.h"
#include "catalog/trees.h"

#include <stdlib.h>

/* Keys of different kinds may collide, which only costs a filter that is tried in vain. */
enum {
    KEY_OF_EVERY_EVENT = 0,
};

struct hook {
    uint64_t key;
    struct filter_index_entry *entry;
    struct hook *previous, *next;
};

void filter_index_free(struct filter_index *filter_index)
{
    table_free(&filter_index->hooks);
}

/* The clause to hang a filter on, or NULL. */
static const struct clause *telling_clause(const struct filter *filter)
{
    if (filter->feed || !filter->expression)
        return NULL;
    for (size_t i = 0; i < filter->expression->count; i++)
        if (!filter->expression->clauses[i].has_negation)
            return &filter->expression->clauses[i];
    return NULL;
}

static bool hangs_on_selection(const struct filter *filter)
{
    return filter->has_selection && !filter->feed && !telling_clause(filter);
}

static uint64_t plain_key(const struct filter *filter)
{
    if (!hangs_on_selection(filter))
        return filter->feed ? filter->feed : KEY_OF_EVERY_EVENT;
    return filter->selection.subscriber ? filter->selection.subscriber : filter->selection.tag;
}

void filter_index_add(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    const struct clause *clause = telling_clause(entry->filter);
    entry->hook_count = clause ? clause->count : 1;
    entry->hooks = memory_zeroed(entry->hook_count * sizeof *entry->hooks);
    for (size_t i = 0; i < entry->hook_count; i++) {
        struct hook *hook = &entry->hooks[i];
        uint64_t key = clause ? clause->phrases[i].terms[0] : plain_key(entry->filter);
        *hook = (struct hook){.key = key, .entry = entry, .next = table_get(&filter_index->hooks, key)};
        if (hook->next)
            hook->next->previous = hook;
        table_put(&filter_index->hooks, key, hook);
    }
    filter_index->count++;
    filter_index->on_words += clause != NULL;
    filter_index->on_selections += hangs_on_selection(entry->filter);
}

void filter_index_remove(struct filter_index *filter_index, struct filter_index_entry *entry)
{
    for (size_t i = 0; i < entry->hook_count; i++) {
        struct hook *hook = &entry->hooks[i];
        if (hook->next)
            hook->next->previous = hook->previous;
        if (hook->previous)
            hook->previous->next = hook->next;
        else if (hook->next)
            table_put(&filter_index->hooks, hook->key, hook->next);
        else
            table_remove(&filter_index->hooks, hook->key);
    }
    free(entry->hooks);
    entry->hooks = NULL;
    filter_index->count--;
    filter_index->on_words -= telling_clause(entry->filter) != NULL;
    filter_index->on_selections -= hangs_on_selection(entry->filter);
}

struct sifting {
    struct filter_index *filter_index;
    struct loaded_event *loaded;
    struct filter_index_entry *passed;
};

static void try_hooks(struct sifting *sifting, const struct hook *hook)
{
    for (; hook; hook = hook->next) {
        struct filter_index_entry *entry = hook->entry;
        if (entry->judged >= sifting->loaded->event.sequence)
            continue;
        entry->judged = sifting->loaded->event.sequence;
        if (match_event(entry->filter, sifting->loaded) == FILTER_PASSES) {
            entry->next = sifting->passed;
            sifting->passed = entry;
        }
    }
}

static void try_key(struct sifting *sifting, uint64_t key)
{
    try_hooks(sifting, table_get(&sifting->filter_index->hooks, key));
}

static void try_words(struct sifting *sifting)
{
    const struct words *words = loaded_event_words(sifting->loaded);
    for (size_t i = 0; i < words->count; i++) {
        uint64_t term = words_term(words, i), pair = words_pair_term(words, i);
        if (term)
            try_key(sifting, term);
        if (pair)
            try_key(sifting, pair);
    }
}

/* False if the feed has so many subscriptions that trying every filter is cheaper. */
static bool try_subscriptions(struct sifting *sifting)
{
    struct txn *txn = sifting->loaded->txn;
    size_t tried = 0;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(sifting->loaded->event.feed));
         scan_next(&scan);) {
        if (++tried > sifting->filter_index->count)
            return false;
        try_key(sifting, key_number(scan.row.key, 1));
        struct subscription subscription;
        if (subscriptions_get(txn, key_number(scan.row.key, 2), &subscription))
            for (size_t i = 0; i < subscription.tag_count; i++)
                try_key(sifting, tag_hash(subscription.tags[i]));
    }
    return true;
}

struct filter_index_entry *filter_index_match(struct filter_index *filter_index, struct loaded_event *loaded)
{
    struct sifting sifting = {filter_index, loaded, NULL};
    try_key(&sifting, KEY_OF_EVERY_EVENT);
    try_key(&sifting, loaded->event.feed);
    if (filter_index->on_words)
        try_words(&sifting);
    if (filter_index->on_selections && !try_subscriptions(&sifting)) {
        size_t position = 0;
        for (const struct hook *hook; (hook = table_next(&filter_index->hooks, &position));)
            try_hooks(&sifting, hook);
    }
    return sifting.passed;
}
