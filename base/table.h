/* Finds a pointer by a 64-bit id or hash: a hash table in memory. It does not own what its values point
 * to. A zeroed table is empty and ready. One thread at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table_slot {
    uint64_t key;
    void *value; /* NULL: free */
};

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
    uint64_t seed;
    struct arena *arena; /* if set, the slots come from there, and the table need not be freed */
};

void table_free(struct table *table);

/* NULL if absent. */
void *table_get(const struct table *table, uint64_t key);

/* `value` is not NULL. */
void table_put(struct table *table, uint64_t key, void *value);
void table_remove(struct table *table, uint64_t key);

/* Each value in turn and then NULL, in an order that differs from run to run, from `*position` = 0. The table
 * must not change meanwhile. */
void *table_next(const struct table *table, size_t *position);
