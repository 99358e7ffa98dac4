/* What the parts of delivery share. */
#pragma once

#include "delivery/delivery.h"
#include "search/query.h"

#include <stdatomic.h>

struct delivery {
    struct delivery_options options;
    struct item_cache *cache;
    struct watch *watch;
    struct webhook_dispatcher *dispatcher; /* NULL once it has stopped */
    atomic_uint_fast64_t streams, long_polls;
    atomic_uint_fast64_t webhook_successes, webhook_failures;
};

/* Forward, into `out`. The caller sets the limits. */
static inline struct item_query delivery_query(const struct delivery *delivery, const struct filter *filter,
                                               struct buffer *out)
{
    return (struct item_query){.filter = filter,
                               .search = delivery->options.search,
                               .cache = delivery->cache,
                               .forward = true,
                               .out = out};
}
