/* What is left of an item that is gone, so that it does not come back as new: one that retention pruned, or
 * one whose tombstone came first. The feed's indexes go on leading to its sequence. */
#pragma once

#include "items/item.h"
#include "storage/store.h"

/* Ghosts that never were items are numbered from here. */
#define FIRST_UNBORN (UINT64_C(1) << 63)

struct ghost {
    uint64_t sequence;
    uint64_t feed;
    uint64_t name, alias;
    struct likeness likeness;
    int64_t deleted_at; /* the tombstone's date, for one that never was an item */
    int64_t listed_at;  /* when it was last known to be in the feed; at first, when it became a ghost */
    int64_t due_at;
};

bool ghost_get(struct txn *txn, uint64_t sequence, struct ghost *ghost);

/* When it may be forgotten, unless the feed still lists it. */
int64_t ghost_expiry(struct txn *txn, const struct ghost *ghost);

/* Inside a command. */
void ghost_put(struct txn *txn, const struct ghost *ghost);

/* Stores it, to be thought of again at its expiry. */
void ghost_keep(struct txn *txn, struct ghost *ghost);

/* With its rows in the feed's indexes. */
void ghost_forget(struct txn *txn, const struct ghost *ghost);
