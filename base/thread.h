/* Threads, and a way for one to sleep until it has work. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* `name` has at most 15 bytes. Ends the process if no thread can be had. */
pthread_t thread_start(const char *name, void *(*run)(void *), void *argument);

/* A bell remembers a ring until its one listener next waits, so no wake-up is lost. Any thread may ring,
 * and any number may wait for it to close. */
struct bell {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool rung;
    bool closed;
};

void bell_init(struct bell *bell);
void bell_destroy(struct bell *bell);
void bell_ring(struct bell *bell);
void bell_close(struct bell *bell);

/* Waits for a ring, for at most `timeout`. False once the bell is closed. */
bool bell_wait(struct bell *bell, int64_t timeout);
