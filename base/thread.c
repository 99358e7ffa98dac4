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

void wakeup_init(struct wakeup *wakeup)
{
    *wakeup = (struct wakeup){.lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&wakeup->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void wakeup_destroy(struct wakeup *wakeup)
{
    pthread_cond_destroy(&wakeup->changed);
    pthread_mutex_destroy(&wakeup->lock);
}

static void raise_flag(struct wakeup *wakeup, bool *flag)
{
    pthread_mutex_lock(&wakeup->lock);
    *flag = true;
    pthread_cond_broadcast(&wakeup->changed);
    pthread_mutex_unlock(&wakeup->lock);
}

void wakeup_signal(struct wakeup *wakeup)
{
    raise_flag(wakeup, &wakeup->rung);
}

void wakeup_close(struct wakeup *wakeup)
{
    raise_flag(wakeup, &wakeup->closed);
}

bool wakeup_wait(struct wakeup *wakeup, int64_t timeout)
{
    int64_t end_us = clock_steady_us() + timeout * 1000;
    struct timespec deadline = {.tv_sec = end_us / 1000000, .tv_nsec = end_us % 1000000 * 1000};

    pthread_mutex_lock(&wakeup->lock);
    int timed_out = timeout <= 0;
    while (!wakeup->rung && !wakeup->closed && !timed_out)
        timed_out = pthread_cond_timedwait(&wakeup->changed, &wakeup->lock, &deadline);
    wakeup->rung = false;
    bool open = !wakeup->closed;
    pthread_mutex_unlock(&wakeup->lock);
    return open;
}
