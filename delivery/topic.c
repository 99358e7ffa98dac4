#include "delivery/topic.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "delivery/internal.h"

#include <inttypes.h>

static const char *topic_name(struct arena *arena, const struct topic *topic)
{
    struct buffer secret = {0};
    buffer_add_hex(&secret, (struct bytes){(const char *)topic->output.secret, sizeof topic->output.secret});
    const char *name = arena_format(arena, "%" PRIu64 "-%s.%s", topic->output.id, buffer_string(&secret),
                                    topic->format->name);
    buffer_free(&secret);
    return name;
}

const char *topic_url(struct arena *arena, const struct topic *topic, const char *base)
{
    return arena_format(arena, "%s" TOPIC_PATH "%s", base, topic_name(arena, topic));
}

bool topic_find(struct txn *txn, const char *name, struct topic *topic)
{
    struct bytes rest = bytes_of(name);
    uint64_t id;
    if (!bytes_to_number(bytes_cut(&rest, '-'), &id) || !outputs_get(txn, id, &topic->output))
        return false;
    for (topic->format = syndication_formats; topic->format->name; topic->format++)
        if (crypto_equal(bytes_of(name), bytes_of(topic_name(txn_arena(txn), topic))))
            return true;
    return false;
}

struct syndicated_feed topic_feed(struct txn *txn, struct arena *arena, const struct topic *topic,
                                  const char *base, bool has_hub)
{
    uint64_t origin = outputs_origin(txn);
    return (struct syndicated_feed){
        .txn = txn,
        .arena = arena,
        .origin = origin,
        .id = arena_format(arena, ENTRY_ID_PREFIX "output-%" PRIu64 ":%016" PRIx64, topic->output.id, origin),
        .title = topic->output.title,
        .url = topic_url(arena, topic, base),
        .hub = has_hub ? arena_format(arena, "%s" HUB_PATH, base) : NULL,
        .changed_at = topic->output.changed_at,
    };
}

const char *topic_links(struct arena *arena, const struct syndicated_feed *feed)
{
    const char *self = arena_format(arena, "<%s>; rel=\"self\"", feed->url);
    return feed->hub ? arena_format(arena, "<%s>; rel=\"hub\", %s", feed->hub, self) : self;
}

bool topic_shows(struct txn *txn, const struct event *event, struct stored_value json)
{
    return event_has_item(event) && event->kind != EVENT_DELETED &&
           !syndication_would_loop(json, outputs_origin(txn));
}

void topic_add(struct syndicated_feed *feed, uint64_t source, struct stored_value json)
{
    struct syndicated_item item = {source, stored_escaped_text(stored_member(json, "key")), json};
    for (size_t i = 0; i < feed->count; i++)
        if (bytes_equal(feed->items[i].key, item.key))
            return;
    feed->items = arena_extend(feed->arena, feed->items, feed->count, sizeof *feed->items);
    feed->items[feed->count++] = item;
}

enum visit_result topic_visit(void *context, const struct loaded_event *loaded, struct bytes json)
{
    struct syndicated_feed *found = context;
    size_t count = found->count;
    if (topic_shows(loaded->txn, &loaded->event, (struct stored_value){json}))
        topic_add(found, loaded->event.feed, (struct stored_value){arena_bytes(found->arena, json)});
    if (found->count == TOPIC_ITEMS)
        return VISIT_STOPS;
    return found->count > count ? VISIT_KEEPS : VISIT_SKIPS;
}

bool topic_begin(struct consumer *consumer, const struct output *output, uint64_t before,
                 struct syndicated_feed *found)
{
    struct item_filter given = output->filter;
    given.updates = false; /* an item always shows its present version */
    consumer->query.forward = false;
    consumer->query.byte_limit = consumer->delivery->options.page_size;
    consumer->query.visit = topic_visit;
    consumer->query.context = found;
    consumer->page.reached = before;
    return match_compile(found->arena, &given, &consumer->filter, consumer->error);
}

void topic_fill(struct syndicated_feed *feed, const struct syndicated_feed *found)
{
    for (size_t i = 0; i < found->count && feed->count < TOPIC_ITEMS; i++)
        topic_add(feed, found->items[i].source, found->items[i].json);
}

static uint64_t hash_of(const struct syndicated_feed *feed)
{
    uint64_t hash = bytes_hash(bytes_of(topic_links(feed->arena, feed)), (uint64_t)feed->changed_at);
    for (const struct syndicated_item *item = feed->items; item < feed->items + feed->count; item++) {
        hash = bytes_hash(item->json.json, hash);
        struct feed_metadata source = feed_metadata_get(feed->txn, item->source);
        hash = bytes_hash(bytes_of(source.fields[FEED_HOME_PAGE_URL]), hash);
        hash = bytes_hash(bytes_of(source.fields[FEED_ICON]), hash);
    }
    return hash;
}

struct topic_date topic_date(struct delivery *delivery, const struct syndicated_feed *feed)
{
    uint64_t hash = hash_of(feed);
    int64_t now = clock_now() / SECOND * SECOND;
    struct topic_date *known = &delivery->topic_dates[bytes_hash(bytes_of(feed->url), 0) % TOPIC_DATES];
    pthread_mutex_lock(&delivery->topics_lock);
    if (known->hash != hash || known->ambiguous)
        *known = (struct topic_date){hash, now, known->modified_at >= now};
    struct topic_date date = *known;
    pthread_mutex_unlock(&delivery->topics_lock);
    return date;
}
