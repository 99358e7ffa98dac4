#include "storage/writer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/audit.h"

#include <stdlib.h>

struct store *store_open(const struct store_options *options, struct error *error)
{
    struct store *store = memory_zeroed(sizeof *store);
    store->log = options->log;
    clock_watch_start(&store->clock_watch, options->clock_settle);
    if (!environment_open(&store->environment, options, error)) {
        free(store);
        return NULL;
    }
    store->spill.memory.limit = options->parse_memory;
    store->spill.folder = store->environment.folder;
    if (!options->read_only) {
        audit_small_trees(store);
        store->writer = writer_start(store, options);
        deferred_queue_start(store);
    }
    return store;
}

void store_close(struct store *store)
{
    store_stop_housekeeper(store);
    if (store->writer) {
        deferred_queue_stop(store);
        writer_stop(store->writer);
    }
    environment_close(&store->environment);
    free(store);
}

const struct log *store_log(const struct store *store)
{
    return store->log;
}

const char *store_folder(const struct store *store)
{
    return store->environment.folder;
}

struct spill *store_spill(struct store *store)
{
    return &store->spill;
}

struct spill *txn_spill(struct txn *txn)
{
    return store_spill(CONTAINER_OF(txn->environment, struct store, environment));
}

bool store_owns(struct store *store, struct bytes name)
{
    return !store->replicator || store->replicator->owns(store->replicator, name);
}

void store_status(struct store *store, struct store_status *status)
{
    *status = (struct store_status){0};
    if (store->writer)
        writer_status(store->writer, status);
    status->damaged = store->environment.damage.total;
    status->clock_doubted = store->clock_watch.doubted;
    if (store->replicator && !status->failure.code)
        store->replicator->can_write(store->replicator, &status->failure);
    environment_sizes(&store->environment, status);
}

void store_submit_group(struct store *store, struct group *group)
{
    struct error error;
    struct replicator *replicator = store->replicator;
    if (replicator && !replicator->can_write(replicator, &error)) {
        group_refuse(group, &error);
    } else if (replicator ? !replicator->offer(replicator, group) : !writer_offer(store->writer, group)) {
        error_set(&error, ERROR_OVERLOADED, "too many writes are waiting; try again shortly");
        group_refuse(group, &error);
    }
}

void store_submit_as(struct store *store, uint64_t owner, struct bytes author,
                     const struct command_type *type, const void *command, command_done *done, void *context)
{
    struct submission *submission = submission_new(store, NULL, NULL, done, context);
    submission->owner = owner;
    command_encode(store, &submission->encoded, type, command, author);
    struct group group = STAILQ_HEAD_INITIALIZER(group);
    STAILQ_INSERT_TAIL(&group, submission, link);
    store_submit_group(store, &group);
}

void store_submit(struct store *store, const struct command_type *type, const void *command,
                  command_done *done, void *context)
{
    store_submit_as(store, 0, NO_KEY, type, command, done, context);
}

struct waiter {
    struct wakeup wakeup;
    struct outcome *outcome;
};

static void wake_waiter(void *context, const struct outcome *outcome)
{
    struct waiter *waiter = context;
    *waiter->outcome = *outcome;
    wakeup_close(&waiter->wakeup);
}

bool store_apply(struct store *store, const struct command_type *type, const void *command,
                 struct outcome *outcome)
{
    struct waiter waiter = {.outcome = outcome};
    wakeup_init(&waiter.wakeup);
    store_submit(store, type, command, wake_waiter, &waiter);
    while (wakeup_wait(&waiter.wakeup, DAY))
        ;
    wakeup_destroy(&waiter.wakeup);
    return outcome->error.code == ERROR_NONE;
}
