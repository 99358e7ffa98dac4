/* The state that the files of delivery/ share. No other folder includes this. */
#pragma once

#include "delivery/delivery.h"

#include <stdatomic.h>

struct delivery {
    struct delivery_options options;
    struct item_cache *cache;
    struct watch *watch;
    struct webhook_dispatcher *dispatcher; /* NULL once it has stopped */
    atomic_int_fast64_t consumers[CONSUMER_KINDS];
    atomic_uint_fast64_t webhook_successes, webhook_failures;
};
