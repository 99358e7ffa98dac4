#include "base/table.h"

#include "base/arena.h"
#include "base/crypto.h"
#include "base/memory.h"

#include <stdlib.h>

enum {
    /* Feeds choose many of the keys, and could make them collide. From this size on that would cost more than
     * a random seed does. */
    SEEDED_CAPACITY = 512,
};

void table_free(struct table *table)
{
    if (!table->arena)
        free(table->slots);
    *table = (struct table){0};
}

static size_t home_of(const struct table *table, uint64_t key)
{
    key ^= table->seed;
    key = (key ^ key >> 32) * 0x9E3779B97F4A7C15;
    key = (key ^ key >> 32) * 0xD6E8FEB86659FD93;
    return (size_t)(key >> 32) & (table->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static size_t probe(const struct table *table, uint64_t key)
{
    size_t at = home_of(table, key);
    while (table->slots[at].value && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    if (table->capacity >= SEEDED_CAPACITY)
        crypto_random(&table->seed, sizeof table->seed);
    table->slots = table->arena ? ARENA_NEW(table->arena, struct table_slot, table->capacity)
                                : memory_zeroed(table->capacity * sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            table->slots[probe(table, old.slots[i].key)] = old.slots[i];
    table_free(&old);
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? table->slots[probe(table, key)].value : NULL;
}

void table_put(struct table *table, uint64_t key, void *value)
{
    if (2 * table->count >= table->capacity)
        grow(table);
    struct table_slot *slot = &table->slots[probe(table, key)];
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
}

void table_remove(struct table *table, uint64_t key)
{
    if (!table_get(table, key))
        return;
    /* Later slots of the same run move up, so that no probe stops at the hole. */
    size_t mask = table->capacity - 1, hole = probe(table, key);
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask)
        if (((at - home_of(table, table->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    table->slots[hole].value = NULL;
    table->count--;
}

void *table_next(const struct table *table, size_t *position)
{
    while (*position < table->capacity)
        if (table->slots[(*position)++].value)
            return table->slots[*position - 1].value;
    return NULL;
}
