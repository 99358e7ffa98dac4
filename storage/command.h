/* Every change to the store is a command: a plain value that reports an event. It is encoded when it is
 * submitted, with the time and random bytes that it may use, so applying it is deterministic.
 *
 * A command NAME is a `struct NAME_command` and a `NAME_command_type`, declared beside the records that it
 * changes and listed in the schema. */
#pragma once

#include "storage/store.h"

struct codec;

struct outcome {
    struct error error; /* ERROR_NONE: it is applied, and on disk */
    uint64_t id;        /* each command says what it gives in these */
    uint64_t number;
};

struct command_type {
    size_t size;
    void (*layout)(struct codec *codec, void *command);
    /* Refuses by setting the outcome's error, and then before it has written anything. It reads no clock and
     * no setting but through the transaction. */
    void (*apply)(struct txn *txn, const void *command, struct outcome *outcome);
};

/* Called exactly once and must not block: on the writer's thread, or, if the queue is full
 * (ERROR_OVERLOADED), before store_submit() returns. ERROR_UNAVAILABLE means that the store could not write.
 * It may read the store and submit more. */
typedef void command_done(void *context, const struct outcome *outcome);

/* The command is copied. `done` may be NULL. */
#define STORE_SUBMIT(store, name, command, done, context)                                                    \
    store_submit(store, &name##_command_type, (const struct name##_command *){command}, done, context)

/* The same, but waits; true if it was applied. Not for an event loop. */
#define STORE_APPLY(store, name, command, outcome)                                                           \
    store_apply(store, &name##_command_type, (const struct name##_command *){command}, outcome)

void store_submit(struct store *store, const struct command_type *type, const void *command,
                  command_done *done, void *context);
bool store_apply(struct store *store, const struct command_type *type, const void *command,
                 struct outcome *outcome);
