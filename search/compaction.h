/* What the index's thread does to its file. Each returns LMDB's code, and leaves the manifest as it was if
 * it fails. */
#pragma once

#include "search/memtable.h"

#include <stdatomic.h>

/* Adds a run, which brings the file up to `indexed`. */
int compaction_add(const struct index_file *index_file, const struct recent *recent, uint64_t indexed,
                   const char *witness);

/* Drops the runs that retention has emptied, and merges runs of a size, so that a query has few to look in.
 * Gives up with ECANCELED once `stopping` is set. */
int compaction_tidy(const struct index_file *index_file, uint64_t pruned, const atomic_bool *stopping);
