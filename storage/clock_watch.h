/* A wall clock that jumps ahead makes everything look old, and what is deleted for its age does not come
 * back. So the wall clock is compared with the steady one, and after a jump it is doubted until it returns,
 * or until it has stood for the store's `clock_settle`. A jump while the process was not running looks like a
 * long stop, so that is doubted too. The store records it, for later runs and for the other nodes. */
#pragma once

#include "storage/store.h"

#include <stdatomic.h>

struct clock_watch {
    int64_t settle;
    int64_t offset;        /* of the wall clock from the steady one, when it was last trusted */
    int64_t doubted_since; /* on the steady clock; 0 unless the two clocks disagree */
    atomic_bool doubted;
};

void clock_watch_start(struct clock_watch *watch, int64_t settle);

int64_t store_clock_settle(const struct store *store);

/* Looks at the clocks, and logs any change of mind. Only on the housekeeper's thread. */
bool store_trusts_clock(struct store *store);
