/* The state that the index's thread shares with queries, and the locks that guard it. For search/ only. */
#pragma once

#include "base/thread.h"
#include "search/index/memtable.h"
#include "search/search.h"

#include <stdatomic.h>

struct search {
    struct store *store;
    struct search_options options;
    struct store_watcher watcher;
    pthread_t thread;
    struct wakeup wakeup;
    atomic_bool stopping;
    atomic_int failure; /* of the thread's last round */
    atomic_int damage;  /* what anyone found wrong with the file; it is not used until it is replaced */

    pthread_rwlock_t file_lock; /* a query holds it while it reads; the thread, to open or close the file */
    struct index_file index_file;
    uint64_t generation; /* of the store that the index is of; under `file_lock` */

    pthread_mutex_t lock; /* for these two, which only the thread changes */
    struct memtable memtable;
    uint64_t indexed; /* the file and the memtable together cover the events up to this one */
};
