/* The state that the index's thread shares with queries, and the locks that guard it. For search/ only. */
#pragma once

#include "base/thread.h"
#include "items/rewrites.h"
#include "search/index/memtable.h"
#include "search/index/secondary.h"
#include "search/search.h"
#include "search/vacuum.h"

#include <stdatomic.h>

enum {
    MOST_PENDING_ITEMS = 8192, /* a lookup goes through all of them */
    MOST_STAND_INS = 256,      /* of the last one, with links or dates of their own */
};

/* The items whose rows will be written with the memtable. The list only grows, so a query that holds it may
 * read as many as it had at that time without a lock. */
struct pending_items {
    atomic_uint holders;
    size_t count;
    struct indexed_item items[MOST_PENDING_ITEMS + MOST_STAND_INS];
};

struct pending_items *pending_items_hold(struct pending_items *pending);
void pending_items_release(struct pending_items *pending);

struct search {
    struct store *store;
    struct search_options options;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool stopping;
    atomic_int failure;     /* of the thread's last round */
    atomic_int damage;      /* what anyone found wrong with the file; it is not used until it is replaced */
    struct rewrite rewrite; /* the thread's: the last silent change that it has indexed */
    struct vacuum vacuum;

    pthread_rwlock_t file_lock; /* a query holds it while it reads; the thread, to open or close the file */
    struct index_file index_file;
    uint64_t generation; /* of the store that the index is of; under `file_lock` */

    pthread_mutex_t lock; /* for these four, which only the thread changes */
    struct memtable memtable;
    struct pending_items *pending;
    uint64_t emptyings; /* of the memtable, each of which ends its readers */
    uint64_t indexed;   /* the file and the memory together cover the events up to this one */
};

enum index_state {
    INDEX_READY,
    INDEX_UNUSABLE, /* do without it */
    INDEX_AHEAD, /* it knows of changes that the snapshot lacks: end the call, as the next has a later one */
};

/* Begins a query's transaction on the file, if that is ready for the store's snapshot `txn`. Then `lock` is
 * held, so that nothing is on its way from memory to the file: take what you need, and unlock it. */
enum index_state search_begin_read(struct search *search, struct txn *txn, struct index_txn *index_txn);

/* Has the file built again if the transaction found it damaged. */
void search_end_read(struct search *search, struct index_txn *index_txn);
