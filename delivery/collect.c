#include "delivery/collect.h"

#include "base/clock.h"
#include "base/memory.h"
#include "delivery/format.h"
#include "delivery/topic.h"

enum {
    DIGEST_EVENTS = 1000,
    CHAT_SIZE_FACTOR = 8, /* a chat gets little of each item, so its batches may hold more bytes */
};

struct collector {
    struct txn *txn;
    const struct webhook *webhook;
    int64_t cutoff;      /* events from then on wait */
    int64_t latest;      /* but not those dated after this, by a wrong clock */
    uint64_t first_held; /* the first of those, or 0 */
    struct batch_list list;
};

static void take_event(void *context, const struct event *event, struct bytes json)
{
    struct collector *collector = context;
    struct batch_list *list = &collector->list;
    if (!collector->first_held && event->received_at >= collector->cutoff &&
        event->received_at <= collector->latest)
        collector->first_held = event->sequence;
    if (collector->first_held || (collector->webhook->lease.output &&
                                  !topic_shows(collector->txn, event, (struct stored_value){json})))
        return;
    list->entries =
        arena_extend(txn_arena(collector->txn), list->entries, list->count, sizeof *list->entries);
    list->entries[list->count++] = (struct batch_entry){event->feed, event->sequence, bytes_hash(json, 0)};
}

static size_t most_events(const struct delivery_options *options, const struct webhook *webhook)
{
    if (webhook->lease.output)
        return LESSER(options->webhook_batch, TOPIC_ITEMS);
    return webhook->target.every ? DIGEST_EVENTS : options->webhook_batch;
}

struct collection collect_events(const struct delivery *delivery, struct txn *txn,
                                 const struct webhook *webhook, const struct filter *filter,
                                 uint64_t position, struct error *error)
{
    struct collector collector = {.txn = txn, .webhook = webhook, .cutoff = INT64_MAX};
    int64_t next_digest = 0;
    if (webhook->target.every) {
        next_digest = webhook_next_digest(webhook, clock_now());
        collector.latest = next_digest + webhook->target.every;
        int64_t last_digest = next_digest - webhook->target.every;
        collector.cutoff = last_digest > webhook->digests_from ? last_digest : 0;
    }

    const struct delivery_options *options = delivery_options(delivery);
    struct buffer json = {0};
    struct item_query query = delivery_query(delivery, filter, &json);
    query.limit = most_events(options, webhook);
    query.byte_limit = options->webhook_size * (format_of(webhook)->chat.size ? CHAT_SIZE_FACTOR : 1);
    query.visit = take_event;
    query.context = &collector;
    struct item_page page = {.reached = position, .known_pruned = webhook->known_pruned};
    items_query(txn, &query, EFFORT_PATIENT, &page, error);
    buffer_free(&json);

    if (collector.first_held)
        return (struct collection){collector.list, collector.first_held - 1, .held_until = next_digest};
    return (struct collection){collector.list, page.reached, .at_end = page.state == PAGE_AT_END};
}
