/* The store: one LMDB environment, any number of readers, and one writer that applies commands in groups.
 *
 * Reading: store_read() gives a snapshot to pass to the functions in records/ and items/. What they return
 * points into it, and lasts until txn_end(). Never hold one across a network write or a wait.
 * Writing: see command.h. Any thread may call all but store_open() and store_close(). */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/log.h"
#include "catalog/history_entry.h"
#include "catalog/policy.h"

#include <sys/queue.h>

struct store;
struct txn;

struct store_options {
    const char *folder; /* made if it is missing */
    const struct log *log;
    bool read_only;       /* beside a running server: takes no lock and starts no thread */
    size_t map_size;      /* to begin with; it doubles as needed */
    size_t queue_length;  /* commands that may wait for the writer */
    int64_t longest_wait; /* behind the whole commits that are queued before one */
};

/* Refuses a folder that another server has open, and a store of a later format. */
struct store *store_open(const struct store_options *options, struct error *error);

/* Begins this run: records the policy, opens an epoch for cursors, and starts the housekeeping (retention,
 * and changes too large for one transaction). On a full disk it returns all the same, and the writer catches
 * up on it before any other command. */
void store_start(struct store *store, const struct policy *policy);

/* Applies what is queued first. All that submit or read must have stopped. */
void store_close(struct store *store);

struct txn *store_read(struct store *store);
void txn_end(struct txn *txn);

/* Freed by txn_end(). */
struct arena *txn_arena(struct txn *txn);
const struct policy *txn_policy(struct txn *txn);

/* False if the snapshot met a damaged record or page, so that "not found" cannot be trusted. */
bool txn_is_sound(const struct txn *txn, struct error *error);

/* False if no snapshot could be had at all, as while the store recovers from a failed write. That passes. */
bool txn_is_open(const struct txn *txn);

/* Whether this node does the work that belongs to `name`, a host or a webhook's id. Always, when it is alone.
 */
bool store_owns(struct store *store, struct bytes name);

enum store_change {
    CHANGED_LOG = 1 << 0,
    CHANGED_POLLS = 1 << 1,  /* a poll may be due sooner than before */
    CHANGED_HUBS = 1 << 2,   /* the same for requests to hubs */
    CHANGED_TIMERS = 1 << 3, /* and for leases' timers */
    CHANGED_WEBHOOKS = 1 << 4,
    CHANGED_TOKENS = 1 << 5,
    CHANGED_CHORES = 1 << 6,
    CHANGED_OWNERS = 1 << 7, /* store_owns() may answer differently */
    CHANGED_POLICY = 1 << 8,
};

struct notice {
    enum {
        NOTICE_HISTORY,      /* `entry` happened to `feed` */
        NOTICE_SERVED,       /* `feed` has served the refreshes up to `ticket`; `error` if by giving up */
        NOTICE_SUBSCRIPTION, /* the tentative `subscription` is confirmed, or dropped because of `error` */
    } kind;
    uint64_t feed;
    struct history_entry entry;
    uint64_t ticket;
    uint64_t subscription;
    uint64_t same_as; /* not 0: it turned out to be this one, which the subscriber had, and was dropped */
    const struct error *error; /* NULL if all went well */
};

/* Both run on the writer's thread after a commit, must not block, and may be NULL. `changed` comes first;
 * then for each command in order its `done` and its notices. So a waiter that a `done` registers misses none.
 */
struct store_watcher {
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
    uint64_t file_size, used_size, map_size;
    uint64_t queued;
    uint64_t commands, commits, failed_commits;
    uint64_t commit_us, commits_within[COMMIT_BUCKETS]; /* the sum, and cumulative counts */
    uint64_t outcomes[HISTORY_OUTCOMES];
};

void store_status(struct store *store, struct store_status *status);

/* Writes a consistent, compact copy of the store's file to a pipe or file, and blocks until it is written.
 * Saved as STORE_FILE in an empty folder, it makes that a data folder. */
#define STORE_FILE "data.mdb"
bool store_copy(struct store *store, int descriptor, struct error *error);

/* Checks every index and count against the records, in one snapshot. Returns the number of faults. */
size_t store_verify(struct store *store, void (*report)(void *context, const char *fault), void *context);
