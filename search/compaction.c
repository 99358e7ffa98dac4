#include "search/compaction.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MERGE_WIDTH = 8,
    /* Larger runs are left alone: nothing is indexed during a merge, and retention frees only whole runs. */
    LARGEST_MERGED = 64 << 20,
};

int upkeep_add(const struct shelf *shelf, const struct recent *recent, uint64_t indexed, const char *witness)
{
    struct visit visit;
    struct run_writer writer;
    visit_begin(&visit, shelf, true);
    run_begin(&writer, &visit, 0);
    recent_write(recent, &writer);
    run_finish(&writer);
    visit.catalogue.indexed = indexed;
    visit.catalogue.witness = witness;
    return visit_end(&visit);
}

/* Whether there were any. */
static bool drop_pruned(struct catalogue *catalogue, uint64_t pruned)
{
    size_t before = catalogue->run_count;
    catalogue->run_count = 0;
    for (size_t i = 0; i < before; i++)
        if (catalogue->runs[i].greatest > pruned)
            catalogue->runs[catalogue->run_count++] = catalogue->runs[i];
    return catalogue->run_count < before;
}

/* Whether the newest MERGE_WIDTH runs are alike enough. */
static bool can_merge(const struct catalogue *catalogue)
{
    if (catalogue->run_count < MERGE_WIDTH)
        return false;
    const struct run *runs = catalogue->runs + catalogue->run_count - MERGE_WIDTH;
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
    writing->catalogue.run_count -= MERGE_WIDTH;
    const struct run *runs = writing->catalogue.runs + writing->catalogue.run_count;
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

int upkeep_tidy(const struct shelf *shelf, uint64_t pruned, const atomic_bool *stopping)
{
    int failure = 0;
    for (bool needed = true; needed && !failure;) {
        struct visit reading, writing;
        visit_begin(&reading, shelf, false);
        needed = drop_pruned(&reading.catalogue, pruned) || can_merge(&reading.catalogue);
        if (needed) {
            visit_begin(&writing, shelf, true);
            drop_pruned(&writing.catalogue, pruned);
            if (can_merge(&writing.catalogue))
                merge_newest(&reading, &writing, pruned, stopping);
            failure = visit_end(&writing);
        }
        int read_failure = visit_end(&reading);
        failure = failure ? failure : read_failure;
    }
    return failure;
}
