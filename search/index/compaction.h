/* Every run that is added makes queries look in one more, so runs are merged as they pile up, as in any
 * log-structured merge tree. Only the index's thread may call. Each function returns LMDB's code, and leaves
 * the manifest as it was if it fails. */
#pragma once

#include "search/index/memtable.h"
#include "search/index/secondary.h"

#include <stdatomic.h>

/* Writes the memtable as a new run, and the items' rows, after which the file covers the events up to
 * `indexed`. */
int compaction_flush(const struct index_file *index_file, const struct memtable *memtable,
                     const struct indexed_item *items, size_t item_count, uint64_t indexed,
                     const char *log_cursor);

/* Drops the runs that retention has emptied, and merges runs of similar size.
 * Gives up with ECANCELED once `stopping` is set. */
int compaction_run(const struct index_file *index_file, uint64_t pruned, const atomic_bool *stopping);

/* Runs are freed from the oldest on, so holes in the log leave stale ones behind. Whether the index is better
 * built again, given that the log has this many events. */
bool compaction_is_mostly_stale(const struct index_file *index_file, uint64_t events);
