#include "search/vacuum.h"

#include "base/memory.h"
#include "catalog/totals.h"
#include "search/lookup.h"

#include <errno.h>

enum {
    ROWS_PER_STEP = 4096,
    TOLERATED_ROWS = 64,
};

static bool is_stale(struct loaded_event *loaded, struct txn *txn, struct secondary_key key)
{
    struct indexed_item item;
    for (uint64_t position = 0;
         lookup_describe(loaded, txn, key.sequence, secondary_is_by_link(key), &position, &item);)
        if (secondary_has_key(&item, key))
            return false;
    return true;
}

/* Checks the next rows, and returns the keys of those that are stale, in the arena of `reading`. */
static struct secondary_key *find_stale(struct vacuum *vacuum, struct txn *txn, struct index_txn *reading,
                                        size_t *count)
{
    struct secondary_key *stale = NULL;
    struct loaded_event loaded = {0};
    for (size_t i = 0; i < ROWS_PER_STEP; i++, vacuum->next.sequence++) {
        if (!secondary_seek(reading, SEEK_AT_OR_ABOVE, &vacuum->next)) {
            *vacuum = (struct vacuum){.postdated_rows = vacuum->postdated_so_far};
            break;
        }
        if (is_stale(&loaded, txn, vacuum->next)) {
            stale = arena_extend(&reading->arena, stale, *count, sizeof *stale);
            stale[(*count)++] = vacuum->next;
        } else {
            vacuum->postdated_so_far += secondary_is_postdated(vacuum->next);
        }
    }
    loaded_event_free(&loaded);
    return stale;
}

int vacuum_step(struct vacuum *vacuum, struct store *store, struct index_file *index_file)
{
    struct index_txn reading, writing;
    index_txn_begin(&reading, index_file, false);
    struct txn *txn = store_read(store);
    index_file->alterations = GREATER(index_file->alterations, txn_totals(txn)->alterations);
    uint64_t needed = ROWS_PER_ITEM * txn_totals(txn)->items + vacuum->postdated_rows;
    vacuum->under_way |= secondary_count(&reading) > needed + needed / 4 + TOLERATED_ROWS;
    size_t count = 0;
    const struct secondary_key *stale = vacuum->under_way ? find_stale(vacuum, txn, &reading, &count) : NULL;
    struct error error;
    int failure = txn_is_sound(txn, &error) ? 0 : EIO;
    txn_end(txn);

    if (count && !failure) {
        index_txn_begin(&writing, index_file, true);
        for (size_t i = 0; i < count; i++)
            secondary_delete(&writing, stale[i]);
        failure = index_txn_end(&writing);
    }
    int read_failure = index_txn_end(&reading);
    return failure ? failure : read_failure;
}
