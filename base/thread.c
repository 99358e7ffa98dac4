#include "base/thread.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

pthread_t thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure) {
        fprintf(stderr, "tidings: cannot start the %s thread: %s\n", name, strerror(failure));
        abort();
    }
    pthread_setname_np(thread, name);
    return thread;
}

void bell_init(struct bell *bell)
{
    *bell = (struct bell){.lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&bell->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void bell_destroy(struct bell *bell)
{
    pthread_cond_destroy(&bell->changed);
    pthread_mutex_destroy(&bell->lock);
}

static void raise_flag(struct bell *bell, bool *flag)
{
    pthread_mutex_lock(&bell->lock);
    *flag = true;
    pthread_cond_broadcast(&bell->changed);
    pthread_mutex_unlock(&bell->lock);
}

void bell_ring(struct bell *bell)
{
    raise_flag(bell, &bell->rung);
}

void bell_close(struct bell *bell)
{
    raise_flag(bell, &bell->closed);
}

bool bell_wait(struct bell *bell, int64_t timeout)
{
    int64_t end_us = clock_steady_us() + timeout * 1000;
    struct timespec deadline = {.tv_sec = end_us / 1000000, .tv_nsec = end_us % 1000000 * 1000};

    pthread_mutex_lock(&bell->lock);
    int timed_out = timeout <= 0;
    while (!bell->rung && !bell->closed && !timed_out)
        timed_out = pthread_cond_timedwait(&bell->changed, &bell->lock, &deadline);
    bell->rung = false;
    bool open = !bell->closed;
    pthread_mutex_unlock(&bell->lock);
    return open;
}
