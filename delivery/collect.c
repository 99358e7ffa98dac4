#include "delivery/collect.h"

#include "base/clock.h"
#include "base/memory.h"
#include "delivery/format.h"
#include "delivery/internal.h"

enum {
    DIGEST_EVENTS = 1000,
    CHAT_SIZE_FACTOR = 8, /* a chat gets little of each item, so its batches may hold more bytes */
};

static void cover(struct collection *collection, uint64_t sequence)
{
    struct covered_edits *covered = &collection->covered;
    covered->sequences =
        arena_extend(&collection->arena, covered->sequences, covered->count, sizeof sequence);
    covered->sequences[covered->count++] = sequence;
}

static bool is_covered(const struct collection *collection, uint64_t sequence)
{
    for (size_t i = 0; i < collection->covered.count; i++)
        if (collection->covered.sequences[i] == sequence)
            return true;
    return false;
}

static enum visit_result take_event(void *context, const struct loaded_event *loaded, struct bytes json)
{
    struct collection *collection = context;
    const struct consumer *consumer = collection->consumer;
    const struct event *event = &loaded->event;
    if (is_covered(collection, event->sequence) ||
        (collection->is_for_registration && !topic_shows(loaded->txn, event, (struct stored_value){json})))
        return VISIT_SKIPS;
    if (event->received_at >= collection->cutoff && event->received_at <= collection->latest) {
        collection->held_until = collection->next_digest;
        return VISIT_STOPS;
    }

    struct batch_list *list = &collection->list;
    list->entries = arena_extend(&collection->arena, list->entries, list->count, sizeof *list->entries);
    list->entries[list->count++] = (struct batch_entry){event->feed, event->sequence, bytes_hash(json, 0)};
    if (consumer->filter.expression && consumer->filter.updates) {
        uint64_t edit = thin_completing_edit(consumer->delivery->thin, loaded);
        if (edit)
            cover(collection, edit);
    }
    return VISIT_KEEPS;
}

static size_t most_events(const struct delivery_options *options, const struct webhook *webhook)
{
    if (webhook->registration.output)
        return LESSER(options->webhook_batch, TOPIC_ITEMS);
    return webhook->target.every ? DIGEST_EVENTS : options->webhook_batch;
}

void collection_begin(struct collection *collection, struct consumer *consumer, const struct webhook *webhook,
                      uint64_t position)
{
    *collection = (struct collection){
        .consumer = consumer, .is_for_registration = webhook->registration.output != 0, .cutoff = INT64_MAX};
    if (webhook->target.every) {
        collection->next_digest = webhook_next_digest(webhook, clock_now());
        collection->latest = collection->next_digest + webhook->target.every;
        int64_t last_digest = collection->next_digest - webhook->target.every;
        collection->cutoff = last_digest > webhook->digests_from ? last_digest : 0;
    }
    for (size_t i = 0; i < webhook->covered.count; i++)
        if (webhook->covered.sequences[i] > webhook->position)
            cover(collection, webhook->covered.sequences[i]);

    const struct delivery_options *options = &consumer->delivery->options;
    consumer->query.limit = most_events(options, webhook);
    consumer->query.byte_limit =
        options->webhook_size * (format_of(webhook)->chat.size ? CHAT_SIZE_FACTOR : 1);
    consumer->query.visit = take_event;
    consumer->query.context = collection;
    consumer->page.reached = position;
    consumer->page.known_pruned = webhook->known_pruned;
}

void collection_free(struct collection *collection)
{
    arena_free(&collection->arena);
    *collection = (struct collection){0};
}
