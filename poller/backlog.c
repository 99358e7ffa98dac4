#include "poller/backlog.h"

#include "base/memory.h"

enum {
    MOST = 8 << 20,
    /* One document never fills it, so the next is parsed while it is stored. */
    MOST_FOR_ONE = MOST / 2,
};

void backlog_wait(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    while (backlog->size >= MOST)
        pthread_cond_wait(&backlog->shrunk, &backlog->lock);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_add(struct backlog *backlog, size_t size)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->size += LESSER(size, MOST_FOR_ONE);
    pthread_mutex_unlock(&backlog->lock);
}

void backlog_remove(struct backlog *backlog, size_t size)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->size -= LESSER(size, MOST_FOR_ONE);
    pthread_cond_broadcast(&backlog->shrunk);
    pthread_mutex_unlock(&backlog->lock);
}
