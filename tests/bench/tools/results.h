/* What the load generator saw. A zeroed struct is empty and ready. */
#pragma once

#include "base/buffer.h"

enum {
    STATUS_DROPPED = 0, /* the connection ended without an answer */
    STATUS_LIMIT = 600,
};

struct results {
    uint64_t statuses[STATUS_LIMIT];
    uint64_t with_retry_after, sent_bytes, received_bytes;
    struct buffer sent_at, answer_times, stream_times; /* arrays of microseconds */
};

void times_add(struct buffer *times, int64_t time_us);
size_t times_count(const struct buffer *times);
int64_t times_at(const struct buffer *times, size_t index);

/* Prints them as JSON, and frees them. */
void results_finish(struct results *results, int64_t elapsed_us, int64_t cpu_us);
