/* The writer takes commands in the order they come. If large feeds are parsed faster than they are stored,
 * they pile up in its queue, and every push and subscription waits behind them. So the poller counts the
 * documents that it has parsed and the writer has not stored, and parses no further large one while they are
 * many. Any thread may call. */
#pragma once

#include <pthread.h>
#include <stddef.h>

struct backlog {
    pthread_mutex_t lock;
    pthread_cond_t shrunk;
    size_t size;
};

#define BACKLOG_EMPTY ((struct backlog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

/* Blocks until there is room for another document. */
void backlog_wait(struct backlog *backlog);

/* Both take the document's size. */
void backlog_add(struct backlog *backlog, size_t size);
void backlog_remove(struct backlog *backlog, size_t size);
