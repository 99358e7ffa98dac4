/* Many threads want to change the store, and every node of a cluster must make the same changes. So each
 * change is a command: a plain value that any thread submits and the one writer applies. It is encoded on
 * submission, together with the time and the random seed that it may use, so applying it is deterministic.
 *
 * A command NAME is a `struct NAME_command` and a `NAME_command_type`, declared beside the records that it
 * changes and listed in the schema. */
#pragma once

#include "storage/store.h"

struct codec;

struct outcome {
    struct error error; /* ERROR_NONE: it is applied, and on disk */
    uint64_t id;        /* each command documents what it returns in these two */
    uint64_t number;
};

struct command_type {
    size_t size;
    void (*layout)(struct codec *codec, void *command);
    /* To refuse, it sets the outcome's error; it must do so before it writes anything, since nothing is
     * rolled back. It takes the time, randomness and settings only from the transaction. */
    void (*apply)(struct txn *txn, const void *command, struct outcome *outcome);
};

/* Reports a command's outcome, exactly once, and must not block. It runs on the writer's thread or, if the
 * queue is full (ERROR_OVERLOADED), before store_submit() returns. ERROR_UNAVAILABLE means that the store
 * could not write. It may read the store and submit more. */
typedef void command_done(void *context, const struct outcome *outcome);

/* The command is copied. `done` may be NULL. */
#define STORE_SUBMIT(store, name, command, done, context)                                                    \
    store_submit(store, &name##_command_type, (const struct name##_command *){command}, done, context)

/* The same for a command that a client has caused. It gets only that owner's share of the queue. */
#define STORE_SUBMIT_FOR(store, owner, name, command, done, context)                                         \
    store_submit_as(store, owner, BYTES(""), &name##_command_type, (const struct name##_command *){command}, \
                    done, context)

/* Submits and waits for the outcome; true if the command was applied. It blocks, so keep it off event loops.
 */
#define STORE_APPLY(store, name, command, outcome)                                                           \
    store_apply(store, &name##_command_type, (const struct name##_command *){command}, outcome)

void store_submit(struct store *store, const struct command_type *type, const void *command,
                  command_done *done, void *context);
bool store_apply(struct store *store, const struct command_type *type, const void *command,
                 struct outcome *outcome);

/* Submits on behalf of a client. `author` names its credential, which may be revoked while the command waits;
 * so the schema's `authorize` checks it in the command's own transaction. An empty one is the server itself,
 * and so is the owner 0. */
void store_submit_as(struct store *store, uint64_t owner, struct bytes author,
                     const struct command_type *type, const void *command, command_done *done, void *context);
