/* When to poll a feed next. Pure: the same feed and time give the same plan. */
#pragma once

#include "catalog/feed.h"
#include "catalog/policy.h"

enum {
    SCHEDULE_JITTERS = 1000, /* a feed's jitter is below this, which would lengthen its wait by a tenth */
};

/* `next_at` is the last poll plus the interval and jitter (the feed's creation, if it was never polled),
 * brought forward by `wanted_at` and put off by `retry_at`. It may lie in the past. */
struct poll_plan schedule_next(const struct poll_policy *policy, const struct feed *feed, int64_t now);

/* A poll has ended. It satisfies the wishes that were due when it started; later ones stand. */
void schedule_note_poll(struct feed *feed, int64_t started_at, int64_t now, uint64_t jitter);
