/* What the files of storage/ share and the rest of the program must not touch: the insides of a store and of
 * a transaction. cluster/ uses them too, since it hands commands to the writer and replaces the store's file.
 */
#pragma once

#include "base/crypto.h"
#include "base/memory.h"
#include "base/spill.h"
#include "base/thread.h"
#include "storage/clock_watch.h"
#include "storage/command.h"
#include "storage/damage.h"
#include "storage/tree.h"
#include "storage/trees.h"

#include <lmdb.h>
#include <stdatomic.h>

/* A failure is an errno, one of LMDB's codes, or one of these two. The first: a record that cannot be read,
 * or an index that points nowhere. */
#define FAILURE_DAMAGED (-1)
/* A command that this release does not know how to apply. */
#define FAILURE_TOO_NEW (-2)

/* Raise it when a command would be applied differently. The nodes of a cluster must stay identical, so each
 * applies only commands of its own rules. */
#define RULES_VERSION 3

enum {
    SEED_SIZE = 32,
    MOST_DAMAGED = 1024, /* that are remembered */
};

static inline MDB_val to_lmdb(struct bytes bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

static inline struct bytes from_lmdb(MDB_val value)
{
    return (struct bytes){value.mv_data, value.mv_size};
}

/* LMDB's own order, byte by byte. Most keys are a few numbers, for which memcmp() takes longer to start than
 * this takes in all. */
static inline int key_compare(struct bytes a, struct bytes b)
{
    size_t shared = LESSER(a.size, b.size), at = 0;
    for (; at + sizeof(uint64_t) <= shared; at += sizeof(uint64_t)) {
        uint64_t first = key_number(a, at / sizeof first), second = key_number(b, at / sizeof second);
        if (first != second)
            return first < second ? -1 : 1;
    }
    int order = at < shared ? memcmp(a.data + at, b.data + at, shared - at) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* See damage.h. */
struct damage_list {
    const struct log *log; /* NULL in a store that is only read */
    pthread_mutex_t lock;
    atomic_size_t count;
    _Atomic uint64_t total; /* noted since the start */
    struct damaged_record records[MOST_DAMAGED];
};

struct environment {
    const struct schema *schema;
    char *folder;
    bool read_only;
    int folder_descriptor; /* flock()ed, to keep a second server out */
    /* Readers hold it shared. The writer takes it exclusively to grow or reopen the memory map. */
    pthread_rwlock_t map_lock;
    MDB_env *lmdb; /* NULL after a reopening that failed */
    size_t map_size;
    uint64_t generation;      /* how often its file has been replaced */
    MDB_dbi trees[MAX_TREES]; /* 0 for a tree that an outdated store lacks: it reads as empty */
    int outdated; /* the failure that keeps the store from being upgraded, and so from being written */

    uint64_t tags[MAX_TREES];  /* ledger_tag() of each tree */
    atomic_bool has_unsealed;  /* see sealing.h */
    bool is_broken[MAX_TREES]; /* see audit.h; every use of such a tree fails */
    struct damage_list damage;
};

struct store {
    struct environment environment;
    const struct log *log;
    struct writer *writer;
    struct deferred_queue *deferred;
    atomic_uint flushes; /* of that queue, so far */
    struct housekeeper *housekeeper;
    struct clock_watch clock_watch;
    struct spill spill;
    struct replicator *replicator; /* NULL outside a cluster */
};

struct queued_notice {
    const struct notice *notice;
    STAILQ_ENTRY(queued_notice) link;
};
STAILQ_HEAD(notice_list, queued_notice);

/* A meta record that this transaction has decoded. */
struct loaded_record {
    const struct meta_record *record;
    void *value;
    struct loaded_record *next;
};

/* The latest tree_seek_back(). Every key from its row's up to `end` has the same answer. */
struct stretch {
    const struct tree *tree;
    struct row row;
    struct bytes end; /* empty at the end of the tree */
};

struct txn {
    struct environment *environment;
    MDB_txn *lmdb;
    bool writing;
    struct place *places[MAX_TREES]; /* a reader's; they make a lookup near the last one cheap */
    struct stretch stretch;          /* a reader's */
    unsigned flushes;                /* a reader's: the store's count just before its snapshot */
    int failure;
    const char *failed_in;

    struct arena arena;            /* the writer clears it after each command */
    struct arena lasting;          /* lives as long as the transaction: for meta records and notices */
    struct buffer encoded, joined; /* the latest record_encode() and blob_get() */
    struct buffer sealed;          /* the latest place_write() */
    struct loaded_record *loaded;
    struct ledger *ledger; /* once txn_ledger() has read it */
    bool may_be_unsealed;  /* the environment's `has_unsealed` just before it began */

    /* For space_claim(). */
    size_t commands, reserve_users; /* it may use the reserve only if all its commands may */
    uint64_t last_reserve_user;     /* which command was last counted; the startup one is 1 */
    bool is_short_of_room;          /* the last commit failed, so this one should be small */
    size_t extra_room;              /* bytes that must be free afterwards */

    /* Of the command that is being applied. */
    int64_t now;
    struct {
        unsigned char seed[SEED_SIZE];
        uint64_t draws;
    } random;
    struct notice_list *notices;
    unsigned changes;
    bool appended;   /* it added to the end of a tree, so its commit shows that the disk has room */
    bool replicated; /* it came through the cluster's stream */
    bool duplicate;  /* its message has been applied before, so it is skipped */
};

bool environment_open(struct environment *environment, const struct store_options *options,
                      struct error *error);
void environment_close(struct environment *environment);
void environment_sizes(struct environment *environment, struct store_status *status);

/* Writes a consistent copy without free pages, and blocks until it is written. */
bool environment_copy(struct environment *environment, int descriptor, struct error *error);

/* For the writer, between transactions. Doubles the memory map: if not `now`, only when it is half full and
 * no reader is in the way. */
bool environment_grow(struct environment *environment, bool now);

/* For the writer, after a failed commit. Opens the environment again if LMDB has given up on it. */
void environment_recover(struct environment *environment);

/* For the writer, between transactions. Upgrades an outdated store, or returns why it still cannot. */
int environment_upgrade(struct environment *environment);

/* A whole new file for the store is written under this name, and synced. One that a crash leaves is deleted.
 */
#define INCOMING_FILE "incoming.mdb"

/* Closes the store's file and puts INCOMING_FILE in its place, atomically. Returns 0 or an errno. */
int environment_take_incoming(struct environment *environment);

/* The same under a running server, which goes on with the new file. The writer must be paused. */
bool environment_replace(struct environment *environment, struct error *error);

/* Any failure is left in the transaction. txn_finish() commits or aborts, and returns that failure; the
 * notices last until txn_free(). */
void txn_begin_write(struct txn *txn, struct environment *environment);
int txn_finish(struct txn *txn);
void txn_free(struct txn *txn);
void txn_set_failure(struct txn *txn, int failure, const char *where);
const char *failure_text(int failure);

/* A command as bytes: the version of the rules, its number, its time, seed and author, and its fields. */
void command_encode(const struct store *store, struct buffer *out, const struct command_type *type,
                    const void *command, struct bytes author);
uint64_t command_rules(struct bytes encoded);
void command_apply(struct txn *txn, struct bytes encoded, struct outcome *outcome);
