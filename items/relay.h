/* A merged feed is no longer fetched, but its readers know its items by their keys. So what its target learns
 * of an article is passed on to their copies. Nothing is passed the other way, since any stranger can make a
 * feed merge into another. All of this runs inside a command. */
#pragma once

#include "items/copies.h"
#include "items/inherited.h"
#include "storage/jobs.h"

/* Before a document's entries are applied: its tombstones, for the articles that only other feeds have. */
void relay_tombstone(struct txn *txn, uint64_t feed, const struct deletion *deletion);

/* After they have been applied, with the events above `head`. */
void relay_ingest(struct txn *txn, uint64_t feed, const struct ingest *ingest, enum item_via via,
                  uint64_t head);

/* Gives the copies in merged feeds whatever the item has gained with no event. */
void relay_item(struct txn *txn, uint64_t sequence);

/* The readers of `feed`, which is merging, had `theirs`, and `ours` is the target's copy of it. Gives them
 * whatever that has gained. `inherited` is NULL if `theirs` is the feed's own. */
void relay_pair(struct txn *txn, uint64_t feed, const struct item *ours, const struct item *theirs,
                const struct inherited *inherited);

/* The same where the target has only a tombstone, of that date. */
void relay_deletion(struct txn *txn, uint64_t feed, uint64_t theirs, const struct inherited *inherited,
                    int64_t when);

/* Gives a feed a copy of another feed's item, and returns its sequence. 0 if a tombstone keeps it out. */
uint64_t relay_copy(struct txn *txn, uint64_t feed, const struct item *item, bool backfill);

/* For the schema. */
extern const struct job_type relay_job;
