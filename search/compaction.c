#include "search/compaction.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MERGE_WIDTH = 8,
    /* Larger runs are left alone: nothing is indexed during a merge, and retention frees only whole runs. */
    LARGEST_MERGED = 64 << 20,
};

int compaction_add(const struct index_file *index_file, const struct recent *recent, uint64_t indexed,
                   const char *witness)
{
    struct visit visit;
    struct run_writer writer;
    visit_begin(&visit, index_file, true);
    run_begin(&writer, &visit, 0);
    recent_write(recent, &writer);
    run_finish(&writer);
    visit.manifest.indexed = indexed;
    visit.manifest.witness = witness;
    return visit_end(&visit);
}

/* Whether there were any. */
static bool drop_pruned(struct manifest *manifest, uint64_t pruned)
{
    size_t before = manifest->run_count;
    manifest->run_count = 0;
    for (size_t i = 0; i < before; i++)
        if (manifest->runs[i].greatest > pruned)
            manifest->runs[manifest->run_count++] = manifest->runs[i];
    return manifest->run_count < before;
}

/* Whether the newest MERGE_WIDTH runs are alike enough. */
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

static void merge_newest(struct visit *reading, struct visit *writing, uint64_t pruned,
                         const atomic_bool *stopping)
{
    writing->manifest.run_count -= MERGE_WIDTH;
    const struct run *runs = writing->manifest.runs + writing->manifest.run_count;
    struct run_reader readers[MERGE_WIDTH];
    for (size_t i = 0; i < MERGE_WIDTH; i++)
        readers[i] = run_read(reading, runs[i].id);

    struct run_writer writer;
    struct sequences sequences = {0};
    run_begin(&writer, writing, runs[MERGE_WIDTH - 1].level + 1);
    for (uint64_t term; !writing->failure && (term = least_term(readers)) != UINT64_MAX;) {
        sequences.count = 0;
        for (size_t i = 0; i < MERGE_WIDTH; i++)
            if (readers[i].term == term)
                run_take(&readers[i], &sequences);
        sequences_tidy(&sequences, pruned);
        run_add(&writer, term, &sequences);
        if (*stopping)
            writing->failure = ECANCELED;
    }
    run_finish(&writer);
    free(sequences.values);
    if (reading->failure)
        writing->failure = reading->failure;
}

int compaction_tidy(const struct index_file *index_file, uint64_t pruned, const atomic_bool *stopping)
{
    int failure = 0;
    for (bool needed = true; needed && !failure;) {
        struct visit reading, writing;
        visit_begin(&reading, index_file, false);
        needed = drop_pruned(&reading.manifest, pruned) || can_merge(&reading.manifest);
        if (needed) {
            visit_begin(&writing, index_file, true);
            drop_pruned(&writing.manifest, pruned);
            if (can_merge(&writing.manifest))
                merge_newest(&reading, &writing, pruned, stopping);
            failure = visit_end(&writing);
        }
        int read_failure = visit_end(&reading);
        failure = failure ? failure : read_failure;
    }
    return failure;
}
