/* Ingest and pruning keep each feed's count of bytes true. Format 1 had no such count, so a job makes it
 * once. */
#pragma once

#include "storage/jobs.h"

/* Inside a command. Does nothing in a store where that has begun already. */
void feed_bytes_begin_count(struct txn *txn);

extern const struct job_type count_bytes_job;
