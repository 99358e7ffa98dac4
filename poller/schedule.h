/* Polling too often is rude, and too seldom is late. This decides when to poll a feed next, from its
 * readers, its rhythm and its health. Pure: the same feed and time give the same plan. */
#pragma once

#include "catalog/feed.h"
#include "catalog/policy.h"

enum {
    SCHEDULE_JITTERS = 1000, /* a jitter of this much would lengthen the interval by a tenth */
};

/* `next_at` is the last poll plus the interval and jitter (the feed's creation, if it was never polled),
 * brought forward by `wanted_at` and put off by `retry_at`. It may lie in the past. */
struct poll_plan schedule_next(const struct poll_policy *policy, const struct feed *feed, int64_t now);

/* A poll has ended. It clears a `wanted_at` that was due when it started, but not a later one. */
void schedule_note_poll(struct feed *feed, int64_t started_at, int64_t now, uint64_t jitter);
