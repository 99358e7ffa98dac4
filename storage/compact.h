/* The store reuses the pages that deleting frees, but its file never shrinks. Compacting writes a copy
 * without them and puts that in the file's place. The old file stays as it is until the copy is whole and
 * synced, so a crash or a full disk loses nothing. */
#pragma once

#include "storage/store.h"

struct compaction_sizes {
    uint64_t before, after; /* of the file */
};

/* Refuses a folder that a server has open, and keeps servers out meanwhile. */
bool store_compact(const struct schema *schema, const char *folder, struct compaction_sizes *sizes,
                   struct error *error);
