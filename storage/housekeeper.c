/* The thread for work that no request waits for: background jobs and the schema's periodic work. It submits
 * one small command at a time, so that an urgent write never queues behind more than one step. */
#include "storage/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/jobs.h"

#include <stdlib.h>

/* It wakes this often unasked: the wall clock may jump, and a reader in another process may die and pin old
 * pages. */
#define LONGEST_SLEEP (5 * SECOND)

struct housekeeper {
    struct store *store;
    struct store_watcher watcher;
    struct wakeup wakeup;
    pthread_t thread;
};

static void changed(struct store_watcher *watcher, unsigned changes)
{
    if (changes & (CHANGED_JOBS | CHANGED_OWNERS))
        wakeup_signal(&CONTAINER_OF(watcher, struct housekeeper, watcher)->wakeup);
}

static void drop_dead_readers(struct environment *environment)
{
    int dead;
    pthread_rwlock_rdlock(&environment->map_lock);
    if (environment->lmdb)
        mdb_reader_check(environment->lmdb, &dead);
    pthread_rwlock_unlock(&environment->map_lock);
}

/* Returns whether there may be more to do at once. */
static bool step(struct store *store)
{
    store_trusts_clock(store); /* so that every node reports a jump */
    if (!store_owns(store, BYTES("housekeeping")))
        return false;
    struct txn *txn = store_read(store);
    bool more = jobs_are_waiting(txn);
    txn_end(txn);

    struct outcome outcome;
    more = more && STORE_APPLY(store, job, &(struct job_command){JOB_STEPS}, &outcome);
    for (bool (*const *work)(struct store *) = store->environment.schema->periodic; *work; work++)
        more |= (*work)(store);
    return more;
}

static void *run(void *argument)
{
    struct housekeeper *housekeeper = argument;
    for (bool busy = true; wakeup_wait(&housekeeper->wakeup, busy ? 0 : LONGEST_SLEEP);) {
        busy = step(housekeeper->store);
        if (!busy)
            drop_dead_readers(&housekeeper->store->environment);
    }
    return NULL;
}

void store_start_housekeeper(struct store *store)
{
    struct housekeeper *housekeeper = memory_zeroed(sizeof *housekeeper);
    housekeeper->store = store;
    housekeeper->watcher.changed = changed;
    wakeup_init(&housekeeper->wakeup);
    store_watch(store, &housekeeper->watcher);
    housekeeper->thread = thread_start("housekeeper", run, housekeeper);
    store->housekeeper = housekeeper;
}

void store_stop_housekeeper(struct store *store)
{
    struct housekeeper *housekeeper = store->housekeeper;
    if (!housekeeper)
        return;
    store->housekeeper = NULL;
    wakeup_close(&housekeeper->wakeup);
    pthread_join(housekeeper->thread, NULL);
    store_unwatch(housekeeper->store, &housekeeper->watcher);
    wakeup_destroy(&housekeeper->wakeup);
    free(housekeeper);
}
