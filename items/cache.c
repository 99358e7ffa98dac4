#include "items/cache.h"

#include "base/budget.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "items/repair.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BYTES_PER_SLOT = 4096,
    LARGEST_SHARE = 32, /* no item takes more than this part of the cache */
};

/* All that an event's JSON depends on, beside the event itself. */
struct stamp {
    uint64_t item_writes;
    uint64_t title;            /* its feed's, as a hash */
    uint64_t metadata_changes; /* the totals', when `title` was last known to be right */
};

/* An event has one slot that it can be in, so any stretch of the log fits without a collision. */
struct slot {
    pthread_mutex_t lock;
    uint64_t generation, sequence;
    uint64_t missed; /* the event that was last asked for in vain */
    struct stamp stamp;
    char *json;
    size_t size;
};

struct item_cache {
    struct budget budget;
    size_t slot_count;
    struct slot slots[];
};

struct item_cache *item_cache_new(size_t size)
{
    size_t count = size / BYTES_PER_SLOT + 1;
    struct item_cache *cache = memory_zeroed(sizeof *cache + count * sizeof(struct slot));
    cache->budget.limit = size;
    cache->slot_count = count;
    for (size_t i = 0; i < count; i++)
        pthread_mutex_init(&cache->slots[i].lock, NULL);
    return cache;
}

void item_cache_free(struct item_cache *cache)
{
    for (size_t i = 0; i < cache->slot_count; i++) {
        pthread_mutex_destroy(&cache->slots[i].lock);
        free(cache->slots[i].json);
    }
    free(cache);
}

static void empty(struct item_cache *cache, struct slot *slot)
{
    budget_return(&cache->budget, slot->size);
    free(slot->json);
    slot->json = NULL;
    slot->size = slot->sequence = 0;
}

/* Where items are larger than their share, the slot furthest from this one is emptied. */
static void make_room(struct item_cache *cache, const struct slot *needy)
{
    struct slot *slot =
        &cache->slots[((size_t)(needy - cache->slots) + cache->slot_count / 2) % cache->slot_count];
    pthread_mutex_lock(&slot->lock);
    empty(cache, slot);
    pthread_mutex_unlock(&slot->lock);
}

static uint64_t title_of(struct txn *txn, const struct event *event)
{
    return bytes_hash(bytes_of(feed_metadata_get(txn, event->feed).fields[FEED_TITLE]), 0);
}

/* Looking up a title costs as much as the rest of a hit, so it is done only after some feed's has changed. */
static bool is_current(struct stamp *stamp, struct txn *txn, const struct event *event,
                       const struct item *item)
{
    uint64_t changes = txn_totals(txn)->metadata_changes;
    if (stamp->item_writes != item_writes(item) ||
        (stamp->metadata_changes != changes && stamp->title != title_of(txn, event)))
        return false;
    stamp->metadata_changes = changes;
    return true;
}

static void keep(struct item_cache *cache, struct slot *slot, uint64_t generation, const struct event *event,
                 struct stamp stamp, struct bytes json)
{
    pthread_mutex_lock(&slot->lock);
    empty(cache, slot);
    bool fits = budget_take(&cache->budget, json.size);
    if (fits) {
        slot->generation = generation;
        slot->sequence = event->sequence;
        slot->stamp = stamp;
        slot->json = memcpy(memory_resize(NULL, json.size), json.data, json.size);
        slot->size = json.size;
    }
    pthread_mutex_unlock(&slot->lock);
    if (!fits)
        make_room(cache, slot);
}

bool item_cache_write(struct item_cache *cache, struct txn *txn, struct buffer *out,
                      const struct event *event, const struct item *item)
{
    struct slot *slot = &cache->slots[event->sequence % cache->slot_count];

    pthread_mutex_lock(&slot->lock);
    bool found = slot->generation == txn_generation(txn) && slot->sequence == event->sequence &&
                 is_current(&slot->stamp, txn, event, item) && !repair_is_wanted(txn, item->sequence);
    if (found)
        json_put_raw(out, NULL, (struct bytes){slot->json, slot->size});
    bool is_wanted_again = slot->missed == event->sequence;
    slot->missed = found ? 0 : event->sequence;
    pthread_mutex_unlock(&slot->lock);
    if (found)
        return true;

    size_t start = out->size;
    if (!event_log_write_json(txn, out, event, item, DEFAULT_FIELDS))
        return false;
    if (!is_wanted_again)
        return true;
    struct bytes json = bytes_skip(buffer_bytes(out), start);
    json = bytes_skip(json, bytes_start_with(json, BYTES(",")));
    struct stamp stamp = {item_writes(item), title_of(txn, event), txn_totals(txn)->metadata_changes};
    struct error error;
    if (json.size <= cache->budget.limit / LARGEST_SHARE && txn_is_sound(txn, &error))
        keep(cache, slot, txn_generation(txn), event, stamp, json);
    return true;
}
