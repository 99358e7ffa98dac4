#include "base/log_queue.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STOP_TIMEOUT SECOND

enum {
    QUEUE_SIZE = 1 << 20,
};

struct log_queue {
    pthread_t thread;
    struct wakeup added, ended;

    pthread_mutex_t lock; /* guards these two */
    struct buffer lines;
    uint64_t dropped;
};

void log_queue_add(struct log_queue *queue, struct bytes line)
{
    pthread_mutex_lock(&queue->lock);
    if (queue->lines.size < QUEUE_SIZE)
        buffer_add(&queue->lines, line);
    else
        queue->dropped++;
    pthread_mutex_unlock(&queue->lock);
    wakeup_signal(&queue->added);
}

uint64_t log_queue_take_dropped(struct log_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    uint64_t dropped = queue->lines.size < QUEUE_SIZE ? queue->dropped : 0;
    queue->dropped -= dropped;
    pthread_mutex_unlock(&queue->lock);
    return dropped;
}

/* Whoever shares stderr may have made it non-blocking. */
static void write_all(struct bytes text)
{
    while (text.size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text.data, text.size));
        if (written > 0)
            text = bytes_skip(text, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        else
            return;
    }
}

static void *run(void *argument)
{
    struct log_queue *queue = argument;
    for (bool open = true; open;) {
        open = wakeup_wait(&queue->added, DAY);
        pthread_mutex_lock(&queue->lock);
        struct buffer lines = queue->lines;
        queue->lines = (struct buffer){0};
        pthread_mutex_unlock(&queue->lock);
        write_all(buffer_bytes(&lines));
        buffer_free(&lines);
    }
    wakeup_close(&queue->ended);
    return NULL;
}

struct log_queue *log_queue_start(void)
{
    struct stat target;
    if (fstat(STDERR_FILENO, &target) == 0 && S_ISREG(target.st_mode))
        return NULL;
    struct log_queue *queue = memory_zeroed(sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    wakeup_init(&queue->added);
    wakeup_init(&queue->ended);
    queue->thread = thread_start("log", run, queue);
    return queue;
}

void log_queue_stop(struct log_queue *queue)
{
    if (!queue)
        return;
    wakeup_close(&queue->added);
    if (wakeup_wait(&queue->ended, STOP_TIMEOUT)) {
        pthread_detach(queue->thread); /* it is stuck in a write, and ends with the process */
        return;
    }
    pthread_join(queue->thread, NULL);
    wakeup_destroy(&queue->added);
    wakeup_destroy(&queue->ended);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
