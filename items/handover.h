/* A merge hands one feed's readers over to another, and undoing it hands them back. Either may concern any
 * number of items and subscriptions, so it is a job. Its readers move only once all that they have had is
 * known to the feed that they move to, and all that they would miss has been given to them. Meanwhile the
 * merged feed has `handover` set, and is not polled.
 *
 * These run inside a command, and load their feeds from the store: save any that you have changed. */
#pragma once

#include "catalog/feed.h"
#include "items/ingest.h"
#include "storage/jobs.h"

/* Before a feed merges, with the document that has just been applied to its target. If the target has pruned
 * some of those articles, the job cannot give them to the feed's readers, so this does. */
void handover_give_pruned(struct txn *txn, const struct feed *feed, const struct ingest *applied);

/* The feed has `merged_into` and `handover` set. */
void handover_begin(struct txn *txn, uint64_t feed);

/* After the feed has had events above `head`. If it is merged, its target must learn of those too. */
void handover_note_items(struct txn *txn, uint64_t feed, uint64_t head);

/* From now on, a copy may stand in for the item: see view.h. */
void handover_mark_lent(struct txn *txn, struct item item);

/* For the schema. */
extern const struct job_type handover_job;
