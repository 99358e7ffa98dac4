/* Carries on the work that no request waits for, chores and retention, one small command at a time, so that a
 * push never queues behind more than one step. */
#include "storage/internal.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/sweep.h"
#include "items/retention.h"

#include <stdlib.h>

/* The wall clock may jump, and a crashed reader of another process may pin old pages. */
#define LONGEST_SLEEP (5 * SECOND)

struct housekeeper {
    struct store *store;
    struct store_watcher watcher;
    struct wakeup wakeup;
    pthread_t thread;
};

static void changed(struct store_watcher *watcher, unsigned changes)
{
    if (changes & (CHANGED_CHORES | CHANGED_POLICY | CHANGED_OWNERS))
        wakeup_signal(&CONTAINER_OF(watcher, struct housekeeper, watcher)->wakeup);
}

static void drop_dead_readers(struct environment *environment)
{
    int dead;
    pthread_rwlock_rdlock(&environment->gate);
    if (environment->lmdb)
        mdb_reader_check(environment->lmdb, &dead);
    pthread_rwlock_unlock(&environment->gate);
}

/* Returns whether there may be more to do at once. */
static bool step(struct store *store)
{
    if (!store_owns(store, BYTES("housekeeping")))
        return false;
    struct txn *txn = store_read(store);
    bool chores = chores_are_waiting(txn);
    bool pruning = retention_is_due(txn, clock_now());
    txn_end(txn);

    struct outcome outcome;
    bool stepped = chores && STORE_APPLY(store, chore, &(struct chore_command){CHORE_STEP}, &outcome);
    bool pruned = pruning && STORE_APPLY(store, prune, &(struct prune_command){PRUNE_STEP}, &outcome);
    return stepped || (pruned && outcome.number == PRUNE_STEP);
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

struct housekeeper *housekeeper_start(struct store *store)
{
    struct housekeeper *housekeeper = memory_zeroed(sizeof *housekeeper);
    housekeeper->store = store;
    housekeeper->watcher.changed = changed;
    wakeup_init(&housekeeper->wakeup);
    store_watch(store, &housekeeper->watcher);
    housekeeper->thread = thread_start("housekeeper", run, housekeeper);
    return housekeeper;
}

void housekeeper_stop(struct housekeeper *housekeeper)
{
    wakeup_close(&housekeeper->wakeup);
    pthread_join(housekeeper->thread, NULL);
    store_unwatch(housekeeper->store, &housekeeper->watcher);
    wakeup_destroy(&housekeeper->wakeup);
    free(housekeeper);
}
