/* LMDB never changes a page in place, so even deleting needs free pages, and a store that had filled its disk
 * to the last page could never make room again. So the file always has some pages more than the records need.
 * A commit that would take those, when the file cannot grow, fails as if the disk were full already; only
 * commands that call txn_use_reserve() get them. For the files of storage/. */
#pragma once

#include "storage/internal.h"

uint64_t space_of_tree(MDB_txn *txn, MDB_dbi tree);

/* The bytes of the pages that hold records in this transaction. Free pages are not counted. */
uint64_t space_in_use(const struct environment *environment, MDB_txn *txn);

/* For the writer, just before it commits: grows the file if need be. Returns 0, or why there is no room. */
int space_claim(const struct txn *txn);
