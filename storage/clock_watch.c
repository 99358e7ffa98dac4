#include "storage/clock_watch.h"

#include "base/clock.h"
#include "storage/internal.h"

#include <stdlib.h>

#define LARGE_JUMP HOUR

void clock_watch_start(struct clock_watch *watch, int64_t settle)
{
    *watch = (struct clock_watch){.settle = settle, .offset = clock_now() - clock_steady()};
}

bool store_trusts_clock(struct store *store)
{
    struct clock_watch *watch = &store->clock_watch;
    int64_t steady = clock_steady(), jump = clock_now() - steady - watch->offset;
    bool is_large = llabs(jump) > LARGE_JUMP;
    if (is_large && !watch->doubted) {
        watch->doubted = true;
        watch->doubted_since = steady;
        log_warn(store->log, "the clock has jumped, so pruning waits", LOG_NUMBER("jump_s", jump / SECOND),
                 LOG_NUMBER("wait_s", watch->settle / SECOND));
    }
    if (is_large && steady - watch->doubted_since < watch->settle)
        return false;
    if (watch->doubted)
        log_info(store->log, "the clock is trusted again, so pruning goes on",
                 LOG_NUMBER("jump_s", jump / SECOND));
    watch->doubted = false;
    watch->offset += jump;
    return true;
}
