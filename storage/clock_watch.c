#include "storage/clock_watch.h"

#include "base/clock.h"
#include "storage/internal.h"

#include <stdlib.h>

#define LARGE_JUMP HOUR

void clock_watch_start(struct clock_watch *watch, int64_t settle)
{
    *watch = (struct clock_watch){.settle = settle, .offset = clock_now() - clock_steady()};
}

int64_t store_clock_settle(const struct store *store)
{
    return store->clock_watch.settle;
}

/* How far the wall clock has jumped during this run, until that has settled; else 0. */
static int64_t unsettled_jump(struct clock_watch *watch)
{
    int64_t steady = clock_steady(), jump = clock_now() - steady - watch->offset;
    if (llabs(jump) > LARGE_JUMP) {
        if (!watch->doubted_since)
            watch->doubted_since = steady;
        if (steady - watch->doubted_since < watch->settle)
            return jump;
    }
    watch->doubted_since = 0;
    watch->offset += jump;
    return 0;
}

bool store_trusts_clock(struct store *store)
{
    struct clock_watch *watch = &store->clock_watch;
    int64_t jump = unsettled_jump(watch);
    if (!jump) {
        struct txn *txn = store_read(store);
        jump = store->environment.schema->unsettled_leap(txn, clock_now(), watch->settle);
        txn_end(txn);
    }
    bool was_doubted = atomic_exchange(&watch->doubted, jump != 0);
    if (jump && !was_doubted)
        log_warn(store->log, "the clock has jumped, so pruning waits", LOG_NUMBER("jump_s", jump / SECOND),
                 LOG_NUMBER("wait_s", watch->settle / SECOND));
    if (!jump && was_doubted)
        log_info(store->log, "the clock is trusted again, so pruning goes on");
    return !jump;
}
