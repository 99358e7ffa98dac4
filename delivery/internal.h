/* The state that the files of delivery/ share. No other folder includes this. */
#pragma once

#include "base/shares.h"
#include "delivery/allowance.h"
#include "delivery/delivery.h"
#include "delivery/topic_search.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    TOPIC_DATES = 1024,
    TOPIC_MEMOS = 1024,
};

struct delivery {
    struct delivery_options options;
    struct item_cache *cache;
    pthread_mutex_t topics_lock;
    struct topic_date topic_dates[TOPIC_DATES]; /* by a hash of the topic's address */
    struct topic_memo topic_memos[TOPIC_MEMOS]; /* by the output's id */
    struct allowance brief_reads;
    pthread_mutex_t tests_lock;
    struct shares tests;
    struct watch *watch;
    struct thin_pushes *thin;
    struct sender_loop *loop; /* NULL once it has stopped */
    atomic_int_fast64_t consumers[CONSUMER_KINDS];
    atomic_uint_fast64_t webhook_successes, webhook_failures, webhook_skips;
};
