/* The state that the files of delivery/ share. No other folder includes this. */
#pragma once

#include "delivery/delivery.h"
#include "delivery/topic.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TOPIC_DATES = 1024,
};

struct delivery {
    struct delivery_options options;
    struct item_cache *cache;
    pthread_mutex_t dates_lock;
    struct topic_date topic_dates[TOPIC_DATES]; /* by a hash of the topic's address */
    struct watch *watch;
    struct thin_pushes *thin;
    struct webhook_dispatcher *dispatcher; /* NULL once it has stopped */
    atomic_int_fast64_t consumers[CONSUMER_KINDS];
    atomic_uint_fast64_t webhook_successes, webhook_failures, webhook_skips;
};
