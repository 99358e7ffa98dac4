/* Hundreds of large bodies may arrive at once, more than memory may hold. If each waited for memory half
 * read, none would finish; and an HTTP/2 stream cannot be made to wait, since libcurl buffers it. So a large
 * body that finds memory short goes on into a spool file, which has no name and vanishes with the process.
 * Once it is complete, it waits there until the memory budget has room for working on it.
 *
 * Only if the spool is full too does a body wait half read. Then one at a time may exceed the budgets, so
 * that there is progress. A small body always gets memory.
 *
 * A body belongs to one thread at a time; any number of threads may share the budgets. */
#pragma once

#include "base/budget.h"
#include "base/buffer.h"
#include "base/error.h"

struct download_budgets {
    struct budget memory, spool;
    const char *spool_folder; /* NULL: there is no spool */

    /* Called on any thread when a large body has been freed, so that those that wait try again. */
    void (*freed)(struct download_budgets *budgets);

    _Atomic(struct download *) overdrawer;
    atomic_size_t admitted; /* how many spooled bodies are being worked on */
};

/* It starts zeroed, except for `budgets`. */
struct download {
    struct download_budgets *budgets;
    size_t size;
    size_t announced_size; /* by the server, or 0; for the owner to set */
    struct buffer buffer;  /* unless it is spooled */
    bool spooled;
    int file;                         /* while it is spooled and not yet mapped */
    void *map;                        /* of the file */
    size_t memory_taken, spool_taken; /* from the budgets */
};

enum download_result {
    DOWNLOAD_ADDED,
    DOWNLOAD_MUST_WAIT, /* nothing was added */
    DOWNLOAD_FAILED,
};

enum download_result download_add(struct download *download, struct bytes data, struct error *error);

/* Ends the adding. `*bytes` lasts until the body is freed, and is not touched on failure. */
bool download_complete(struct download *download, struct bytes *bytes, struct error *error);

/* Takes memory for a complete body that was spooled: what is made of it is about as large. False if it has to
 * wait. Only one thread may call this. */
bool download_admit(struct download *download);

void download_free(struct download *download);
