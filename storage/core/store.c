#include "storage/core/internal.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdlib.h>

struct store *store_open(const struct store_options *options, struct error *error)
{
    struct store *store = memory_zeroed(sizeof *store);
    store->log = options->log;
    if (!environment_open(&store->environment, options, error)) {
        free(store);
        return NULL;
    }
    if (!options->read_only)
        store->writer = writer_start(store, options->queue_length);
    return store;
}

void store_start(struct store *store, const struct policy *policy)
{
    writer_begin_with(store->writer, &start_command_type,
                      &(struct start_command){*policy, .opens_epoch = true});
    store->housekeeper = housekeeper_start(store);
}

void store_close(struct store *store)
{
    if (store->housekeeper)
        housekeeper_stop(store->housekeeper);
    if (store->writer)
        writer_stop(store->writer);
    environment_close(&store->environment);
    free(store);
}

bool store_owns(struct store *store, struct bytes name)
{
    (void)store;
    (void)name;
    return true;
}

struct wait {
    struct bell bell;
    struct outcome *outcome;
};

static void end_wait(void *context, const struct outcome *outcome)
{
    struct wait *wait = context;
    *wait->outcome = *outcome;
    bell_close(&wait->bell);
}

bool store_apply(struct store *store, const struct command_type *type, const void *command,
                 struct outcome *outcome)
{
    struct wait wait = {.outcome = outcome};
    bell_init(&wait.bell);
    store_submit(store, type, command, end_wait, &wait);
    while (bell_wait(&wait.bell, DAY))
        ;
    bell_destroy(&wait.bell);
    return outcome->error.code == ERROR_NONE;
}

bool store_copy(struct store *store, int descriptor, struct error *error)
{
    struct environment *environment = &store->environment;
    pthread_rwlock_rdlock(&environment->gate);
    int failure =
        environment->lmdb ? mdb_env_copyfd2(environment->lmdb, descriptor, MDB_CP_COMPACT) : MDB_PANIC;
    pthread_rwlock_unlock(&environment->gate);
    return !failure || error_set(error, ERROR_SYSTEM, "cannot copy the store: %s", failure_text(failure));
}
