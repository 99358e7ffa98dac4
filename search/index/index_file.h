/* Keeps the index on disk so that a crash cannot leave it half written. The file is an LMDB environment that
 * holds runs. A run is the postings (a term, and the sequence of an item that has it) of one stretch of the
 * log: sorted, cut into blocks of a page, and never changed. A block's key is its run and its last posting.
 * The manifest lists the runs that count, so one that a crash cut short is never seen. A second tree
 * holds the rows of secondary.h.
 *
 * Failures are LMDB's codes. A transaction keeps its first failure, and does nothing after it. */
#pragma once

#include "base/arena.h"
#include "storage/tree.h"

#include <lmdb.h>
#include <stdatomic.h>

#define SEARCH_FILE "search.mdb"

enum {
    SEARCH_VERSION = 6, /* of the layout, and of how words become terms */
    BLOCK_SIZE = 4072,  /* with its checksum and LMDB's header, one page */
};

struct run {
    uint64_t id;
    uint64_t level;           /* how many merges made it */
    uint64_t least, greatest; /* its sequences; runs overlap, as an edit indexes an old item again */
    uint64_t size;
    uint64_t items; /* how many went into it, whether they are still stored or not */
};

struct manifest {
    uint64_t version;
    const char *unicode;    /* the version of the tables that words were folded with */
    uint64_t indexed;       /* the runs cover the events up to this one */
    const char *log_cursor; /* the log's end at that time, which tells this log from any other */
    uint64_t last_run;
    struct run *runs; /* oldest first */
    size_t run_count;
    uint64_t alterations; /* the file's, when it was last written */
};

struct index_file {
    MDB_env *lmdb; /* NULL: it is not open */
    MDB_dbi blocks, rows;
    /* The store's count (see totals.h) in the latest snapshot that the index has learnt from. A snapshot or a
     * backup with a lower one has items, or versions of them, that the index may lack. */
    _Atomic uint64_t alterations;
};

int index_file_open(struct index_file *index_file, const char *folder, bool read_only);
void index_file_close(struct index_file *index_file);
void index_file_delete(const char *folder);

/* Whether the file must be built again. Other failures, such as a full disk, may pass. */
bool index_file_is_damaged(int failure);

/* One transaction. Any thread may read; one may write. */
struct index_txn {
    const struct index_file *index_file;
    MDB_txn *lmdb;
    MDB_cursor *blocks, *rows;
    bool writing;
    int failure;
    struct arena arena;
    struct manifest manifest;
};

void index_txn_begin(struct index_txn *txn, const struct index_file *index_file, bool writing);

/* For a writer: commits the blocks so far, which bounds the memory that they take, and goes on. */
void index_txn_checkpoint(struct index_txn *txn);

/* A writer saves the manifest, and deletes all runs that it does not name. Returns the failure. */
int index_txn_end(struct index_txn *txn);

struct block {
    uint64_t run, last_term, last_sequence;
    struct bytes data;
};

enum seek_side {
    SEEK_AT_OR_ABOVE,
    SEEK_BELOW,
};

/* Keeps LMDB's result if it is the first failure. Returns whether it is a success. */
bool index_txn_note(struct index_txn *txn, int result);

/* Replaces `row` with the nearest one on that side of its key, in the tree of one of the two cursors. */
bool index_txn_seek(struct index_txn *txn, MDB_cursor *cursor, enum seek_side side, struct row *row);

/* Replaces `block` with the nearest one on that side of its key. False if its run has none. */
bool index_txn_get(struct index_txn *txn, enum seek_side side, struct block *block);

/* In the order of their keys, for a run above all others. */
void index_txn_put(struct index_txn *txn, const struct block *block);
