/* All state must survive a crash, and reading it must never wait for writing. The store does that with one
 * LMDB environment, any number of readers, and one writer that applies commands in groups.
 *
 * Reading: store_read() gives a snapshot to pass to the functions that read records. What they return
 * points into it, and lasts until txn_end(). Never hold one across a network write or a wait.
 * Writing: see command.h. Any thread may call all but store_open() and store_close(). */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/log.h"
#include "storage/schema.h"

#include <sys/queue.h>

/* This file alone, in an empty folder, makes that a data folder. */
#define STORE_FILE "data.mdb"
#define STORE_LOCK_FILE "lock.mdb"

struct store;
struct txn;

struct store_options {
    const struct schema *schema;
    const char *folder; /* made if it is missing */
    const struct log *log;
    bool read_only;       /* beside a running server: takes no lock and starts no thread */
    bool exclusive;       /* with `read_only`: takes the lock all the same */
    size_t map_size;      /* of the memory map at first; it doubles as needed */
    size_t queue_length;  /* commands that may wait for the writer */
    size_t parse_memory;  /* see store_spill() */
    int64_t clock_settle; /* see clock_watch.h */
    int64_t longest_wait; /* a command is refused if those ahead of it would take longer than this */
};

/* Refuses a folder that another server has open, and a store of a later format. */
struct store *store_open(const struct store_options *options, struct error *error);

/* Applies the first command of this run. If the disk is full it returns anyway, and the writer applies that
 * command before any other as soon as it can. */
void store_begin_with(struct store *store, const struct command_type *type, const void *command);

/* The housekeeper is the thread that carries on background jobs and the schema's periodic work. */
void store_start_housekeeper(struct store *store);
void store_stop_housekeeper(struct store *store);

/* Applies the commands that are still queued. Every thread that submits or reads must have stopped. */
void store_close(struct store *store);

const struct log *store_log(const struct store *store);

const char *store_folder(const struct store *store);

/* For the arenas of the documents that are on their way into the store. */
struct spill *store_spill(struct store *store);

struct txn *store_read(struct store *store);
void txn_end(struct txn *txn);

/* Freed by txn_end(). */
struct arena *txn_arena(struct txn *txn);

/* As store_spill(), of the transaction's store. */
struct spill *txn_spill(struct txn *txn);

/* False if the snapshot met a damaged record or page, so that "not found" cannot be trusted. */
bool txn_is_sound(const struct txn *txn, struct error *error);

/* False if no snapshot could be taken, as happens briefly while the store recovers from a failed write. */
bool txn_is_open(const struct txn *txn);

/* Rises when a node replaces its store with a peer's. What was derived from another generation is void: the
 * same ids may stand for other things. */
uint64_t txn_generation(const struct txn *txn);

/* A cluster shares out work by name, such as a host's. Whether `name` is this node's; always, outside a
 * cluster. */
bool store_owns(struct store *store, struct bytes name);

/* What a commit has changed, as bits for watchers. */
enum {
    CHANGED_JOBS = 1 << 0,
    CHANGED_OWNERS = 1 << 1,      /* store_owns() may answer differently */
    CHANGED_FLUSH = 1 << 2,       /* deferred commands are wanted at once: see deferred.h */
    CHANGED_FIRST_QUEUE = 1 << 3, /* see CHANGED_QUEUE() in due_queue.h */
    CHANGED_FIRST_FREE = 1 << 12, /* this bit and all above it belong to other folders */
};

/* A message from a command to the watchers. Storage passes it on and does not look inside. */
struct notice;

/* The callbacks run on the writer's thread after a commit, must not block, and may be NULL. First `recorded`
 * gets every notice, so that a log or a metric is up to date before anyone is answered. Then comes `changed`,
 * and then for each command its `done` and `noticed`, so a waiter that is registered by a `done` misses no
 * notice.
 */
struct store_watcher {
    void (*recorded)(struct store_watcher *watcher, const struct notice *notice);
    void (*changed)(struct store_watcher *watcher, unsigned changes);
    void (*noticed)(struct store_watcher *watcher, const struct notice *notice);
    LIST_ENTRY(store_watcher) link;
};

/* Not from a watcher's own callback. After store_unwatch() no callback is running. */
void store_watch(struct store *store, struct store_watcher *watcher);
void store_unwatch(struct store *store, struct store_watcher *watcher);

enum {
    COMMIT_BUCKETS = 12,
};

/* Each bucket's upper bound. */
extern const int64_t commit_bucket_us[COMMIT_BUCKETS];

/* Counted since this process started. */
struct store_status {
    struct error failure; /* why it cannot write; ERROR_NONE if it can. It keeps trying by itself. */
    uint64_t file_size, map_size;
    uint64_t used_size;     /* the part of the file that is not free pages */
    uint64_t queued;        /* commands that wait for the writer */
    uint64_t clock_doubted; /* 1 or 0: see clock_watch.h */
    uint64_t damaged;       /* records: see damage.h */
    uint64_t commands, commits, failed_commits;
    uint64_t commit_us, commits_within[COMMIT_BUCKETS]; /* the sum, and cumulative counts */
};

void store_status(struct store *store, struct store_status *status);

/* Checks every checksum, and every index and count against the records, in one snapshot. Returns the number
 * of faults. */
size_t store_verify(struct store *store, void (*report)(void *context, const char *fault), void *context);
