/* To say why a feed is quiet, tidings keeps what happened to it lately. Polls, pushes and lease steps
 * each keep their latest successes and their latest failures apart, so that routine successes never crowd
 * out a failure. Any thread may read it. */
#pragma once

#include "catalog/history_entry.h"
#include "storage/store.h"

enum {
    HISTORY_KEPT = 20, /* of each of the six sorts */
};

/* Newest first, in the transaction's arena. */
struct history_entry *history_get(struct txn *txn, uint64_t feed, size_t *count);

/* Inside a command. Sets the time and serial; the entry is also logged, counted and sent to the watchers. */
void history_add(struct txn *txn, uint64_t feed, struct history_entry entry);
void history_delete(struct txn *txn, uint64_t feed);
