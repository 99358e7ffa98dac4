/* What the index's thread shares with queries. */
#pragma once

#include "base/thread.h"
#include "search/memtable.h"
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

    pthread_rwlock_t gate; /* a query holds it while it reads; the thread, to open or close the index_file */
    struct index_file index_file;

    pthread_mutex_t lock; /* for these two, which only the thread changes */
    struct recent recent;
    uint64_t indexed; /* the index_file and `recent` together cover the events up to this one */
};
