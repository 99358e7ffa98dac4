/* Thousands of consumers may wait at the end of the event log, and waking them all for each event would not
 * scale. So one thread matches each new event against the index of their filters, and wakes only those that
 * it passes. An owner whose filters take too long (allowance.h) has them woken untried. All are woken when a
 * token is revoked. Any thread may call. */
#pragma once

#include "search/filter_index.h"

/* It lives inside its consumer, and begins zeroed but for its first three members. */
struct sleeper {
    /* On the watch's thread and under its lock: it must only tell the consumer to read again. */
    void (*wake)(struct sleeper *sleeper);
    bool waits_for_text; /* a thin item wakes it whatever its filter's words are: see thin.h */
    uint64_t owner;

    struct filter_index_entry entry, thin_entry;
    struct filter thin_filter; /* its filter, without what needs an item's text */
    uint64_t position;
    LIST_ENTRY(sleeper) link;
};

struct watch *watch_start(struct store *store);

/* No one may be asleep. */
void watch_stop(struct watch *watch);

/* For a consumer that has dealt with the log up to `position`. False if later events have gone by already: it
 * must read again. */
bool watch_sleep(struct watch *watch, struct sleeper *sleeper, const struct filter *filter,
                 uint64_t position);

/* Ends a sleep, woken or not; `wake` is not called after it. Nothing up to the result passed the filter. */
uint64_t watch_leave(struct watch *watch, struct sleeper *sleeper);
