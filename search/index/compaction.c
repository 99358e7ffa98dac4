#include "search/index/compaction.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MERGE_WIDTH = 8,
    STALE_FACTOR = 3,
    TOLERATED_ITEMS = 1000,
    /* Larger runs are left alone: nothing is indexed during a merge, and retention frees only whole runs. */
    LARGEST_MERGED = 64 << 20,
};

int compaction_flush(const struct index_file *index_file, const struct memtable *memtable,
                     const struct indexed_item *items, size_t item_count, uint64_t indexed,
                     const char *log_cursor)
{
    struct index_txn txn;
    struct run_writer writer;
    index_txn_begin(&txn, index_file, true);
    run_begin(&writer, &txn, 0);
    writer.run.items = item_count;
    memtable_write(memtable, &writer);
    run_finish(&writer);
    secondary_add(&txn, items, item_count);
    txn.manifest.indexed = indexed;
    txn.manifest.log_cursor = log_cursor;
    return index_txn_end(&txn);
}

/* Takes the runs that hold only pruned items off the manifest. False if there are none. */
static bool drop_pruned(struct manifest *manifest, uint64_t pruned)
{
    size_t before = manifest->run_count;
    manifest->run_count = 0;
    for (size_t i = 0; i < before; i++)
        if (manifest->runs[i].greatest > pruned)
            manifest->runs[manifest->run_count++] = manifest->runs[i];
    return manifest->run_count < before;
}

/* Whether the newest MERGE_WIDTH runs are of one level, and small enough. */
static bool can_merge(const struct manifest *manifest)
{
    if (manifest->run_count < MERGE_WIDTH)
        return false;
    const struct run *runs = manifest->runs + manifest->run_count - MERGE_WIDTH;
    for (size_t i = 0; i < MERGE_WIDTH; i++)
        if (runs[i].level > runs[MERGE_WIDTH - 1].level || runs[i].size > LARGEST_MERGED)
            return false;
    return true;
}

static uint64_t least_term(const struct run_reader readers[MERGE_WIDTH])
{
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < MERGE_WIDTH; i++)
        least = LESSER(least, readers[i].term);
    return least;
}

static void merge_newest(struct index_txn *reading, struct index_txn *writing, uint64_t pruned,
                         const atomic_bool *stopping)
{
    writing->manifest.run_count -= MERGE_WIDTH;
    const struct run *runs = writing->manifest.runs + writing->manifest.run_count;
    struct run_reader readers[MERGE_WIDTH];
    for (size_t i = 0; i < MERGE_WIDTH; i++)
        readers[i] = run_read(reading, runs[i].id, 0);

    struct run_writer writer;
    struct sequences sequences = {0};
    run_begin(&writer, writing, runs[MERGE_WIDTH - 1].level + 1);
    for (size_t i = 0; i < MERGE_WIDTH; i++)
        writer.run.items += runs[i].items;
    for (uint64_t term; !writing->failure && (term = least_term(readers)) != UINT64_MAX;) {
        sequences.count = 0;
        for (size_t i = 0; i < MERGE_WIDTH; i++)
            if (readers[i].term == term)
                run_take(&readers[i], &sequences);
        sequences_normalise(&sequences, pruned);
        run_add(&writer, term, &sequences);
        if (*stopping)
            writing->failure = ECANCELED;
    }
    run_finish(&writer);
    free(sequences.values);
    if (reading->failure)
        writing->failure = reading->failure;
}

bool compaction_is_mostly_stale(const struct index_file *index_file, uint64_t events)
{
    struct index_txn reading;
    uint64_t indexed = 0;
    index_txn_begin(&reading, index_file, false);
    for (size_t i = 0; i < reading.manifest.run_count; i++)
        indexed += reading.manifest.runs[i].items;
    return !index_txn_end(&reading) && indexed > STALE_FACTOR * events + TOLERATED_ITEMS;
}

int compaction_run(const struct index_file *index_file, uint64_t pruned, const atomic_bool *stopping)
{
    int failure = 0;
    for (bool needed = true; needed && !failure;) {
        struct index_txn reading, writing;
        index_txn_begin(&reading, index_file, false);
        needed = drop_pruned(&reading.manifest, pruned) || can_merge(&reading.manifest);
        if (needed) {
            index_txn_begin(&writing, index_file, true);
            drop_pruned(&writing.manifest, pruned);
            if (can_merge(&writing.manifest))
                merge_newest(&reading, &writing, pruned, stopping);
            failure = index_txn_end(&writing);
        }
        int read_failure = index_txn_end(&reading);
        failure = failure ? failure : read_failure;
    }
    return failure;
}
