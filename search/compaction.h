/* What the index's thread does to its file. Each returns LMDB's code, and leaves the catalogue as it was if
 * it fails. */
#pragma once

#include "search/memtable.h"

#include <stdatomic.h>

/* Adds a run, which brings the file up to `indexed`. */
int upkeep_add(const struct shelf *shelf, const struct recent *recent, uint64_t indexed, const char *witness);

/* Drops the runs that retention has emptied, and merges runs of a size, so that a query has few to look in.
 * Gives up with ECANCELED once `stopping` is set. */
int upkeep_tidy(const struct shelf *shelf, uint64_t pruned, const atomic_bool *stopping);
