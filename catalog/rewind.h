/* When a clock that was ahead is put right, the store is left with times that have not come yet, and work
 * would wait for them. These background jobs bring each record's times back by as much as it was written in
 * the future, so running them twice does no harm. They run inside a command. */
#pragma once

#include "storage/jobs.h"

/* Starts the jobs for feeds, and for the holds of hosts. */
void catalog_rewind(struct txn *txn);

extern const struct job_type rewind_feeds_job, rewind_holds_job;
