#include "delivery/allowance.h"

#include "base/clock.h"
#include "base/memory.h"

enum {
    CREDIT_US = 100000,        /* how far ahead of its earnings an owner may be */
    LONGEST_CHARGE_US = 50000, /* beyond this, the thread was probably not running */
    /* An owner gets a quarter of the time. While all together take more than half, it gets a hundredth. */
    OWNER_PARTS = 4,
    ALL_PARTS = 2,
    CROWDED_PARTS = 100,
};

bool allowance_is_spent(const struct allowance *allowance, uint64_t owner, int64_t now_us)
{
    return allowance->owners_us[owner % ALLOWANCE_ACCOUNTS] > now_us + CREDIT_US;
}

/* Of two charges at the same moment one may be lost, which does no harm. */
static void charge(_Atomic int64_t *account_us, int64_t began_us, int64_t price_us)
{
    int64_t earned_us = *account_us;
    *account_us = GREATER(earned_us, began_us) + price_us;
}

void allowance_charge(struct allowance *allowance, uint64_t owner, int64_t began_us)
{
    int64_t now_us = clock_steady_us(), spent_us = LESSER(now_us - began_us, LONGEST_CHARGE_US);
    bool crowded = allowance->all_us > now_us + CREDIT_US;
    charge(&allowance->all_us, began_us, spent_us * ALL_PARTS);
    charge(&allowance->owners_us[owner % ALLOWANCE_ACCOUNTS], began_us,
           spent_us * (crowded ? CROWDED_PARTS : OWNER_PARTS));
}
