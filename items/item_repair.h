/* A damaged item is stored again by the next poll that lists it. But a poll takes pains not to look at what
 * it has seen: it sends validators, compares the body's hash, and skips the entries in the memo. These
 * functions say when a poll must look all the same; revision.h does the repair. Any thread may call. */
#pragma once

#include "storage/store.h"

/* Whether this node has found the item damaged, and has not written it since. It reads no record. */
bool item_repair_is_wanted(struct txn *txn, uint64_t item);

/* The same for any copy of the item (copies.h). A merged feed is not polled, so its target repairs it. */
bool item_repair_is_wanted_in_copies(struct txn *txn, uint64_t item);

/* Whether an item of the feed, or a copy of one, has been found damaged since the feed was last read whole,
 * at `read_at`. */
bool item_repair_awaits_poll(struct txn *txn, uint64_t feed, int64_t read_at);
