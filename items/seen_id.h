/* What is left of an item that is gone, so that it does not come back as new: one that retention pruned, or
 * one whose tombstone came first. The feed's indexes go on leading to its sequence. */
#pragma once

#include "items/item.h"
#include "storage/store.h"

/* Ghosts that never were items are numbered from here. */
#define FIRST_EARLY_TOMBSTONE (UINT64_C(1) << 63)

struct seen_id {
    uint64_t sequence;
    uint64_t feed;
    uint64_t name, alias;
    struct fallback_key fallback_key;
    int64_t deleted_at; /* the tombstone's date, for one that never was an item */
    int64_t listed_at;  /* when it was last known to be in the feed; at first, when it became a seen_id */
    int64_t due_at;
};

bool seen_id_get(struct txn *txn, uint64_t sequence, struct seen_id *seen_id);

/* When it may be forgotten, unless the feed still lists it. */
int64_t seen_id_expiry(struct txn *txn, const struct seen_id *seen_id);

/* Inside a command. */
void seen_id_put(struct txn *txn, const struct seen_id *seen_id);

/* Stores it, to be thought of again at its expiry. */
void seen_id_keep(struct txn *txn, struct seen_id *seen_id);

/* With its rows in the feed's indexes. */
void seen_id_forget(struct txn *txn, const struct seen_id *seen_id);
