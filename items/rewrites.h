/* When a later parser reads an item differently, the item changes with no event, and an index that follows
 * the log would go stale. So each such rewrite is listed under the sequence that the next event will have. An
 * index that reaches an event reads the items that are listed under it again; those under later sequences it
 * has not caught up with. Any thread may read. */
#pragma once

#include "storage/tree.h"

struct rewrite {
    uint64_t before; /* the sequence of the event that came, or will come, next */
    uint64_t item;   /* it may have been pruned since */
};

/* Steps to the next rewrite. Those before event N come first from `(struct rewrite){N}`. */
bool rewrites_next(struct txn *txn, struct rewrite *rewrite);

/* Inside a command. */
void rewrites_add(struct txn *txn, uint64_t item);

/* Deletes those that came before this event. An item that is still stored is listed anew, since an index may
 * have had its change only in memory, and lose that in a restart. */
void rewrites_prune(struct txn *txn, uint64_t sequence);
