/* The insides of a store and of a transaction, for the files of storage/ and cluster/. */
#pragma once

#include "base/crypto.h"
#include "base/thread.h"
#include "storage/command.h"
#include "storage/tree.h"
#include "storage/trees.h"

#include <lmdb.h>

/* Beside LMDB's and errno's: a record that cannot be read, or an index that points nowhere. */
#define FAILURE_DAMAGED (-1)
/* A command that this release does not know how to apply. */
#define FAILURE_TOO_NEW (-2)

enum {
    SEED_SIZE = 32,
};

struct environment {
    const struct schema *schema;
    char *folder;
    bool read_only;
    int lock_file; /* flock()ed against a second server */
    /* Every transaction but the writer's holds it shared; the writer takes it alone to grow or reopen the
     * map. */
    pthread_rwlock_t gate;
    MDB_env *lmdb; /* NULL after a reopening that failed */
    size_t map_size;
    MDB_dbi trees[MAX_TREES];
};

struct store {
    struct environment environment;
    const struct log *log;
    struct writer *writer;
    struct housekeeper *housekeeper;
    struct replicator *replicator; /* NULL when it is alone */
};

struct queued_notice {
    const struct notice *notice;
    STAILQ_ENTRY(queued_notice) link;
};
STAILQ_HEAD(notice_list, queued_notice);

struct loaded_record {
    const struct meta_record *record;
    void *value;
    struct loaded_record *next;
};

struct txn {
    struct environment *environment;
    MDB_txn *lmdb;
    bool writing;
    MDB_cursor *cursors[MAX_TREES]; /* a reader's; they make a lookup near the last one cheap */
    int failure;
    const char *failed_in;

    struct arena arena;   /* the writer clears it after each command */
    struct arena lasting; /* for meta records and notices */
    struct buffer encoded;
    struct loaded_record *loaded;

    /* Of the command that is being applied. */
    int64_t now;
    struct {
        unsigned char seed[SEED_SIZE];
        uint64_t draws;
    } random;
    struct notice_list *notices;
    unsigned changes;
    bool appended;   /* it has grown a tree at its end, which a full disk would not allow for long */
    bool replicated; /* it came through the cluster's stream */
    bool repeating;  /* ... in a message that has been applied before */
};

bool environment_open(struct environment *environment, const struct store_options *options,
                      struct error *error);
void environment_close(struct environment *environment);
void environment_sizes(struct environment *environment, struct store_status *status);

/* The writer's, between transactions. The first doubles the map: if `now` is false, only if it is half full
 * and no reader is in the way. The second opens the environment again if LMDB has given up on it. */
bool environment_grow(struct environment *environment, bool now);
void environment_recover(struct environment *environment);

/* Puts another file of the data folder in the store's place. The writer must be at rest. */
bool environment_replace(struct environment *environment, const char *name, struct error *error);

/* Any failure is left in the transaction. txn_finish() commits or aborts, and returns that failure; the
 * notices last until txn_free(). */
void txn_begin_write(struct txn *txn, struct environment *environment);
int txn_finish(struct txn *txn);
void txn_free(struct txn *txn);
void txn_note_failure(struct txn *txn, int failure, const char *where);
const char *failure_text(int failure);

/* A command as bytes: the version of the rules, its number, its time and seed, and its fields. */
void command_encode(const struct store *store, struct buffer *out, const struct command_type *type,
                    const void *command);
void command_apply(struct txn *txn, struct bytes encoded, struct outcome *outcome);
