#include "items/cache.h"

#include "base/budget.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "items/item_repair.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BYTES_PER_SLOT = 4096,
    WAYS = 4,
    LARGEST_SHARE = 32, /* no item takes more than this part of the cache */
};

/* All that an event's JSON depends on, beside the event itself. */
struct stamp {
    uint64_t item_writes;
    uint64_t title;            /* its feed's, as a hash */
    uint64_t metadata_changes; /* the totals', when `title` was last known to be right */
};

struct slot {
    uint64_t generation, sequence;
    uint64_t used_at; /* by its set's clock */
    struct stamp stamp;
    char *json;
    size_t size;
};

/* An event has one set that it can be in, so any stretch of the log fits without a collision. With several
 * slots in each, most of a search's scattered hits do too. */
struct set {
    pthread_mutex_t lock;
    uint64_t clock;
    uint64_t missed[WAYS]; /* the events that were last asked for in vain, the latest first */
    struct slot slots[WAYS];
};

struct item_cache {
    struct budget budget;
    size_t set_count;
    struct set sets[];
};

struct item_cache *item_cache_new(size_t size)
{
    size_t count = size / BYTES_PER_SLOT / WAYS + 1;
    struct item_cache *cache = memory_zeroed(sizeof *cache + count * sizeof(struct set));
    cache->budget.limit = size;
    cache->set_count = count;
    for (size_t i = 0; i < count; i++)
        pthread_mutex_init(&cache->sets[i].lock, NULL);
    return cache;
}

void item_cache_free(struct item_cache *cache)
{
    for (size_t i = 0; i < cache->set_count; i++) {
        pthread_mutex_destroy(&cache->sets[i].lock);
        for (size_t way = 0; way < WAYS; way++)
            free(cache->sets[i].slots[way].json);
    }
    free(cache);
}

static void empty(struct item_cache *cache, struct slot *slot)
{
    budget_return(&cache->budget, slot->size);
    free(slot->json);
    *slot = (struct slot){0};
}

static struct slot *find(struct set *set, uint64_t sequence)
{
    for (size_t way = 0; way < WAYS; way++)
        if (set->slots[way].sequence == sequence)
            return &set->slots[way];
    return NULL;
}

/* Of the slots that hold something. NULL if none does. */
static struct slot *least_recently_used(struct set *set)
{
    struct slot *oldest = NULL;
    for (struct slot *slot = set->slots; slot < set->slots + WAYS; slot++)
        if (slot->json && (!oldest || slot->used_at < oldest->used_at))
            oldest = slot;
    return oldest;
}

/* Where items are larger than their share, a slot of the set furthest from this one is emptied. */
static void make_room(struct item_cache *cache, const struct set *needy)
{
    struct set *set = &cache->sets[((size_t)(needy - cache->sets) + cache->set_count / 2) % cache->set_count];
    pthread_mutex_lock(&set->lock);
    struct slot *slot = least_recently_used(set);
    if (slot)
        empty(cache, slot);
    pthread_mutex_unlock(&set->lock);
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

/* With the set's lock held. NULL unless it has the event as the snapshot does. */
static struct slot *find_current(struct set *set, struct txn *txn, const struct event *event,
                                 const struct item *item)
{
    struct slot *slot = find(set, event->sequence);
    if (!slot || slot->generation != txn_generation(txn) || !is_current(&slot->stamp, txn, event, item) ||
        item_repair_is_wanted(txn, item->sequence))
        return NULL;
    return slot;
}

/* Returns whether the event was missed lately too. */
static bool note_miss(struct set *set, uint64_t sequence)
{
    for (size_t i = 0; i < WAYS; i++)
        if (set->missed[i] == sequence)
            return true;
    memmove(set->missed + 1, set->missed, (WAYS - 1) * sizeof *set->missed);
    set->missed[0] = sequence;
    return false;
}

static void keep(struct item_cache *cache, struct set *set, uint64_t generation, const struct event *event,
                 struct stamp stamp, struct bytes json)
{
    pthread_mutex_lock(&set->lock);
    struct slot *slot = find(set, event->sequence);
    if (!slot)
        slot = find(set, 0);
    if (!slot)
        slot = least_recently_used(set);
    empty(cache, slot);
    bool fits = budget_take(&cache->budget, json.size);
    if (fits)
        *slot = (struct slot){generation,
                              event->sequence,
                              ++set->clock,
                              stamp,
                              memcpy(memory_resize(NULL, json.size), json.data, json.size),
                              json.size};
    pthread_mutex_unlock(&set->lock);
    if (!fits)
        make_room(cache, set);
}

bool item_cache_write(struct item_cache *cache, struct txn *txn, struct buffer *out,
                      const struct event *event, const struct item *item)
{
    struct set *set = &cache->sets[event->sequence % cache->set_count];
    pthread_mutex_lock(&set->lock);
    struct slot *slot = find_current(set, txn, event, item);
    if (slot) {
        slot->used_at = ++set->clock;
        json_put_raw(out, NULL, (struct bytes){slot->json, slot->size});
    }
    bool is_wanted_again = !slot && note_miss(set, event->sequence);
    pthread_mutex_unlock(&set->lock);
    if (slot)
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
        keep(cache, set, txn_generation(txn), event, stamp, json);
    return true;
}

/* An event's JSON begins with its item's fields, as they are stored. */
bool item_cache_load(struct item_cache *cache, struct item_fields *fields, struct txn *txn,
                     const struct event *event, const struct item *item)
{
    if (item->stand_in || version_fields(&item->version) & ~DEFAULT_FIELDS)
        return false;
    struct set *set = &cache->sets[event->sequence % cache->set_count];
    pthread_mutex_lock(&set->lock);
    const struct slot *slot = find_current(set, txn, event, item);
    if (slot) {
        struct bytes members = bytes_skip((struct bytes){slot->json, slot->size}, strlen("{"));
        fields->text.size = 0;
        buffer_add(&fields->text, bytes_take(members, version_size(&item->version)));
        item_fields_view(fields, buffer_bytes(&fields->text), &item->version);
    }
    pthread_mutex_unlock(&set->lock);
    return slot;
}
