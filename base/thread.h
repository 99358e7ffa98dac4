/* Background threads must sleep until they have work, miss no signal, and stop on request. This starts
 * named threads and gives them a wakeup to wait on. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* `name` has at most 15 bytes. Ends the process if no thread can be had. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* A wakeup remembers a signal until its one listener next waits, so none is lost. Any thread may signal, and
 * any number may wait for it to close. */
struct wakeup {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool rung;
    bool closed;
};

void wakeup_init(struct wakeup *wakeup);
void wakeup_destroy(struct wakeup *wakeup);
void wakeup_signal(struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

/* Waits for a signal, for at most `timeout`. False once the wakeup is closed. */
bool wakeup_wait(struct wakeup *wakeup, int64_t timeout);
