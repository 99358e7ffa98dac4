/* Rows of the secondary indexes go stale when their item is edited, deleted, pruned or erased. Nothing has to
 * report that: once there are a quarter more rows than the store's items can have, a vacuum checks each row
 * against the log. Only the index's thread may call. */
#pragma once

#include "search/index/secondary.h"
#include "storage/store.h"

/* A zeroed vacuum is not under way. */
struct vacuum {
    bool under_way;
    struct secondary_key next;
    /* Postdated items need extra rows. These count them, in the last vacuum and so far in this one. */
    uint64_t postdated_rows, postdated_so_far;
};

/* Begins a vacuum if one is due, and goes on with it for a while. Returns LMDB's code. */
int vacuum_step(struct vacuum *vacuum, struct store *store, struct index_file *index_file);
