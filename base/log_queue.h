/* A write to a pipe, a socket or a terminal blocks while nobody reads it, and the threads that log must never
 * stop for that. So they hand their lines to this queue, and its own thread writes them to stderr. When the
 * queue is full, lines are dropped and counted. Any thread may add. */
#pragma once

#include "base/bytes.h"

struct log_queue;

/* NULL if stderr is a regular file, which waits for no reader. */
struct log_queue *log_queue_start(void);

void log_queue_add(struct log_queue *queue, struct bytes line);

/* How many lines were dropped since the last call. It is 0 until there is room to say so. */
uint64_t log_queue_take_dropped(struct log_queue *queue);

/* Gives the reader a second to take what is left. Nothing may be added afterwards. NULL is fine. */
void log_queue_stop(struct log_queue *queue);
