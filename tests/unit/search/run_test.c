/* Runs of many blocks, in a real file, against the rule that made their postings. */
#include "search/index/compaction.h"

#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    RUNS = 8, /* enough for a merge */
    ITEMS_PER_RUN = 3000,
    ITEMS = RUNS * ITEMS_PER_RUN,
    FIRST_TERM = 10,
    TERMS = 600,
};

/* The first term is in every item, the second in every fourth, the third in every ninth. */
static uint64_t period_of(uint64_t term)
{
    return (term - FIRST_TERM + 1) * (term - FIRST_TERM + 1);
}

static void add_run(const struct index_file *index_file, uint64_t first)
{
    struct memtable memtable = {0};
    for (uint64_t term = FIRST_TERM; term < FIRST_TERM + TERMS; term++) {
        uint64_t period = period_of(term);
        for (uint64_t item = (first + period - 1) / period * period; item < first + ITEMS_PER_RUN;
             item += period)
            memtable_add_term(&memtable, item, term);
    }
    memtable_add_term(&memtable, 1, FIRST_TERM); /* as an edit would */
    assert_int_equal(compaction_flush(index_file, &memtable, NULL, 0, first + ITEMS_PER_RUN - 1, "0"), 0);
    memtable_free(&memtable);
}

static void check_term(struct index_txn *txn, uint64_t term, uint64_t pruned, uint64_t stride)
{
    uint64_t period = period_of(term);
    struct run_cursor ahead = {.run = txn->manifest.runs[0].id, .term = term}, back = ahead;
    for (uint64_t item = 1; item <= ITEMS + 1; item += stride) {
        uint64_t next = ((item > pruned ? item - 1 : pruned) / period + 1) * period;
        assert_int_equal(run_seek(&ahead, txn, item, true), next <= ITEMS ? next : 0);
        uint64_t previous = (ITEMS + 1 - item) / period * period;
        assert_int_equal(run_seek(&back, txn, ITEMS + 1 - item, false), previous > pruned ? previous : 0);
    }
}

static void merged_runs_give_every_posting_that_is_not_pruned(void **state)
{
    (void)state;
    char folder[] = "/tmp/tidings-run-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct index_file index_file = {0};
    assert_int_equal(index_file_open(&index_file, folder, false), 0);
    for (uint64_t run = 0; run < RUNS; run++)
        add_run(&index_file, 1 + run * ITEMS_PER_RUN);
    const uint64_t pruned = 100;
    atomic_bool stopping = true;
    assert_int_not_equal(compaction_run(&index_file, pruned, &stopping), 0);
    stopping = false;
    assert_int_equal(compaction_run(&index_file, pruned, &stopping), 0);

    struct index_txn txn;
    index_txn_begin(&txn, &index_file, false);
    assert_int_equal(txn.manifest.run_count, 1);
    assert_true(txn.manifest.runs[0].size > (uint64_t)8 * BLOCK_SIZE);
    for (uint64_t term = FIRST_TERM; term < FIRST_TERM + TERMS; term++)
        check_term(&txn, term, pruned, term < FIRST_TERM + 4 ? 1 : 4999);
    check_term(&txn, FIRST_TERM, pruned, 4999);
    assert_int_equal(index_txn_end(&txn), 0);

    assert_int_equal(compaction_run(&index_file, ITEMS, &stopping), 0);
    index_txn_begin(&txn, &index_file, false);
    MDB_stat stat;
    assert_int_equal(mdb_stat(txn.lmdb, index_file.blocks, &stat), 0);
    assert_int_equal(stat.ms_entries, 1); /* the manifest */
    assert_int_equal(index_txn_end(&txn), 0);

    index_file_close(&index_file);
    index_file_delete(folder);
    assert_int_equal(rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(merged_runs_give_every_posting_that_is_not_pruned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
