/* A commit costs two syncs and some twenty pages, however little it changes. Routine results that nobody
 * waits for would spend that thousands of times an hour. So their commands are held back and committed
 * together, which shares the syncs and most of the pages. A crash loses them: defer only what is harmless to
 * do again.
 *
 * Any thread may call. A thread of the store's own releases the commands. */
#pragma once

#include "storage/command.h"

enum {
    MAX_DEFERRED = 512, /* this many are released at once, whatever their delays */
};

/* Like STORE_SUBMIT, but the command may wait for `delay`, and later commands overtake it. All waiting
 * commands are released as soon as one is due. So one short delay also cuts the others' wait short, and fewer
 * share each commit. The command keeps the time of this call, and `done` comes after its commit.
 *
 * `txn` is the snapshot in which the command was judged to be routine. If a flush has come since that was
 * taken, the command is not held back. */
#define STORE_DEFER(txn, name, command, delay, done, context)                                                \
    store_defer(txn, &name##_command_type, (const struct name##_command *){command}, delay, done, context)

void store_defer(struct txn *txn, const struct command_type *type, const void *command, int64_t delay,
                 command_done *done, void *context);

/* Releases all deferred commands, without waiting for their commit. A command that gives somebody a reason to
 * wait for them does the same with txn_changed(txn, CHANGED_FLUSH). */
void store_flush(struct store *store);

/* Flushes, and defers nothing from here on. Call it before stopping a part that waits for its commands. */
void store_stop_deferring(struct store *store);
