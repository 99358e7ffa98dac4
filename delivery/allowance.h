/* Matching words is brief enough to be done on a thread that everyone shares, but hundreds of costly filters
 * add up. So each owner has an allowance of that thread's time, and one that has spent it is served by the
 * workers, where owners take turns. A zeroed one is ready. Any thread may call. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ALLOWANCE_ACCOUNTS = 4096, /* owners that share one only go to the workers sooner */
};

/* Each number is the moment, on the steady clock, at which the time spent so far will have been earned. */
struct allowance {
    _Atomic int64_t owners_us[ALLOWANCE_ACCOUNTS], all_us;
};

bool allowance_is_spent(const struct allowance *allowance, uint64_t owner, int64_t now_us);

/* Charges the owner for the time from `began_us` until now. */
void allowance_charge(struct allowance *allowance, uint64_t owner, int64_t began_us);
