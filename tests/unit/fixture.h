/* For tests of commands: a real store with the program's schema, in a temporary folder. Nothing polls or asks
 * a hub, so only the test changes it. Closing it verifies every index and count. */
#pragma once

#include "base/clock.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "cli/schema/schema.h"
#include "cli/schema/start.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

static char folder[sizeof "/tmp/tidings-test-XXXXXX"];
static struct store *store;
static struct txn *snapshot;

/* Applies a command, and gives its outcome. What was read before is no longer valid. */
#define APPLY(name, ...) apply(&name##_command_type, &(struct name##_command){__VA_ARGS__})
#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

static inline struct outcome apply(const struct command_type *type, const void *command)
{
    struct outcome outcome;
    txn_end(snapshot);
    store_apply(store, type, command, &outcome);
    snapshot = store_read(store);
    return outcome;
}

static inline int open_store(void **state)
{
    (void)state;
    static const struct log log = {.level = LOG_LEVEL_ERROR};
    strcpy(folder, "/tmp/tidings-test-XXXXXX");
    struct store_options options = {.schema = &tidings_schema,
                                    .folder = mkdtemp(folder),
                                    .log = &log,
                                    .map_size = 1 << 24,
                                    .queue_length = 16,
                                    .longest_wait = MINUTE};
    store = store_open(&options, &(struct error){0});
    assert_non_null(store);
    struct poll_policy poll = {.boosted = 10 * MINUTE,
                               .pro = HOUR,
                               .active_min = HOUR,
                               .active_max = 4 * HOUR,
                               .month = 30 * DAY,
                               .year = 365 * DAY,
                               .retry_after_max = 2 * DAY,
                               .temporary_redirect = DAY};
    store_begin_with(store, &start_command_type,
                     &(struct start_command){{.poll = poll}, .opens_epoch = true});
    snapshot = store_read(store);
    return 0;
}

static inline void print_fault(void *context, const char *fault)
{
    (void)context;
    print_error("%s\n", fault);
}

static inline int remove_file(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static inline int close_store(void **state)
{
    (void)state;
    txn_end(snapshot);
    size_t faults = store_verify(store, print_fault, NULL);
    store_close(store);
    return nftw(folder, remove_file, 4, FTW_DEPTH) || faults;
}

static inline struct feed feed_of(uint64_t id)
{
    struct feed feed;
    assert_true(feeds_get(snapshot, id, &feed));
    return feed;
}

static inline struct subscription subscription_of(uint64_t id)
{
    struct subscription subscription;
    assert_true(subscriptions_get(snapshot, id, &subscription));
    return subscription;
}

/* Subscribes without waiting for a fetch, and gives the feed. */
static inline uint64_t follow(const char *subscriber, const char *url)
{
    return subscription_of(APPLY(subscribe, .subscriber = subscriber, .url = url).id).feed;
}
