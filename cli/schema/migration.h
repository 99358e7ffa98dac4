/* Brings a store of an earlier format up to date, as part of a run's first command, so the result is the same
 * on every node. That command converts the webhooks, outputs and tokens, which are few and which other
 * commands must find converted. What grows with the feeds or the items is left to jobs, and can be read
 * meanwhile.
 *
 * A new step raises LAST_MIGRATION, and runs for a store whose `totals.migrated_to` is below that. */
#pragma once

#include "storage/jobs.h"
#include "storage/verify.h"

/* Inside a command. Does nothing where that has begun already. It resets the transaction's arena. */
void migration_begin(struct txn *txn);

/* For the schema. The verifier comes first: it tells the others which trees are not filled yet. */
void migration_verify(struct verifier *verifier);
extern const struct job_type count_bytes_job, relink_copies_job, relist_items_job, settle_merges_job,
    list_tentative_job, mark_lent_job;
