/* Two feeds that merge have usually stored the same articles, each under its own keys. Such a pair of items
 * are twins. A reader who would get both gets only the first (see filter.c), and the twin in the merged feed
 * goes on getting the other's edits, so its readers keep their keys. Nothing ever changes the target's items.
 */
#pragma once

#include "catalog/feed.h"
#include "items/event_log.h"

/* The item's twins that are still stored. Start with `twin->sequence` 0. Any thread may call. */
bool twins_next(struct txn *txn, uint64_t item, struct item *twin);

/* Inside a command. These change the activity of merged feeds. */

/* `old` is merging into `target`. Pairs their items, and
 * gives `old` what its readers have missed: the target's latest items and edits. */
void twins_merge(struct txn *txn, const struct feed *old, uint64_t target);

/* After the feed has had events above `head`: pairs its new items, and passes its edits on. */
void twins_follow(struct txn *txn, uint64_t feed, uint64_t head);

/* When the item leaves the store. */
void twins_forget(struct txn *txn, uint64_t item);
