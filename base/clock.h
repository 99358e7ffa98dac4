/* Mixed units of time cause faults, so tidings has one: an instant is wall-clock milliseconds since 1970,
 * and a duration is milliseconds, unless its name ends in another unit. In records, the instant 0 means
 * "never". Any thread may call. */
#pragma once

#include "base/buffer.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

int64_t clock_now(void);

/* For measuring and pacing: never jumps, and means nothing after a restart. */
int64_t clock_steady(void);
int64_t clock_steady_us(void);

/* 2026-03-05T10:00:00Z, for the years 0 to 9999. */
void clock_format(struct buffer *out, int64_t instant);

/* Thu, 05 Mar 2026 10:00:00 GMT, as HTTP and RSS write it. */
void clock_format_http(struct buffer *out, int64_t instant);

/* "4 hours", "1 hour 30 minutes", "45 seconds". */
void clock_format_duration(struct buffer *out, int64_t duration);
