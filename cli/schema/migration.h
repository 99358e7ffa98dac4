/* A store of an earlier format can be read as it is. This brings it up to date after the first start, in jobs
 * that survive a crash. */
#pragma once

#include "storage/jobs.h"

/* Inside a command. Does nothing where that has begun already. */
void migration_begin(struct txn *txn);

/* For the schema. */
extern const struct job_type relist_items_job, settle_merges_job, list_tentative_job, mark_lent_job;
