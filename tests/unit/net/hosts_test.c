#include "net/loop/host_queues.h"

#include <setjmp.h>

#include <cmocka.h>

#define START_US INT64_C(1000000000)

/* A request's URL is one letter, and `order` spells those that were started. */
struct bench {
    struct host_queues hosts;
    struct net_request requests[8];
    size_t added;
    char order[9];
    struct net_host *started_on[8];
    struct net_request *started[8];
};

static void add(struct bench *bench, const char *host, struct host_limits limits, const char *letter,
                bool urgent)
{
    struct net_request *request = &bench->requests[bench->added++];
    *request = (struct net_request){.url = letter, .urgent = urgent};
    host_queues_add(&bench->hosts, bytes_of(host), limits, request);
}

static bool start(void *context, struct net_host *host, struct net_request *request)
{
    struct bench *bench = context;
    size_t count = strlen(bench->order);
    bench->order[count] = *request->url;
    bench->started_on[count] = host;
    bench->started[count] = request;
    return true;
}

static void a_rate_spaces_the_starts_and_outlives_the_queue(void **state)
{
    (void)state;
    struct bench bench = {0};
    const struct host_limits twice_a_second = {.connections = 8, .rate = 2};
    host_queues_init(&bench.hosts, 8);
    add(&bench, "one", twice_a_second, "a", false);
    assert_int_equal(host_queues_serve(&bench.hosts, START_US, start, &bench), HOST_QUEUES_NEVER);
    host_queues_done(&bench.hosts, bench.started_on[0], bench.started[0]);
    host_queues_serve(&bench.hosts, START_US + 1, start, &bench);

    add(&bench, "one", twice_a_second, "b", false);
    add(&bench, "two", twice_a_second, "c", false);
    int64_t wake_us = host_queues_serve(&bench.hosts, START_US + 2, start, &bench);
    assert_string_equal(bench.order, "ac");
    assert_in_range(wake_us, START_US + 499000, START_US + 500000);
    host_queues_serve(&bench.hosts, wake_us, start, &bench);
    assert_string_equal(bench.order, "acb");

    host_queues_done(&bench.hosts, bench.started_on[1], bench.started[1]);
    host_queues_done(&bench.hosts, bench.started_on[2], bench.started[2]);
    host_queues_serve(&bench.hosts, START_US + 1000000, start, &bench);
    assert_int_equal(bench.hosts.by_key.count, 0);
    host_queues_free(&bench.hosts);
}

static void hosts_take_turns_and_the_urgent_go_first(void **state)
{
    (void)state;
    struct bench bench = {0};
    const struct host_limits limits = {.connections = 2};
    host_queues_init(&bench.hosts, 1);
    add(&bench, "one", limits, "a", false);
    add(&bench, "one", limits, "b", false);
    add(&bench, "two", limits, "c", false);
    add(&bench, "three", limits, "d", false);
    add(&bench, "three", limits, "E", true);
    for (size_t i = 0; i < bench.added; i++) {
        host_queues_serve(&bench.hosts, START_US, start, &bench);
        assert_int_equal(strlen(bench.order), i + 1);
        host_queues_done(&bench.hosts, bench.started_on[i], bench.started[i]);
    }
    assert_string_equal(bench.order, "Eacdb");
    host_queues_free(&bench.hosts);
}

static bool start_any(void *context, struct net_host *host, struct net_request *request)
{
    (void)context, (void)host, (void)request;
    return true;
}

static void no_class_can_take_the_slots_that_are_kept_for_another(void **state)
{
    (void)state;
    static const struct net_request kinds[] = {{.slow = true}, {.urgent = true}, {0}};
    static const uint64_t expected[][3] = {{26, 2, 4}, {26, 4, 2}, {28, 2, 2}};
    for (size_t first = 0; first < 3; first++) {
        struct host_queues hosts;
        struct net_request requests[3][40];
        host_queues_init(&hosts, 32);
        for (size_t turn = 0; turn < 3; turn++) {
            uint64_t before = hosts.in_flight;
            for (size_t i = 0; i < 40; i++) {
                requests[turn][i] = kinds[(first + turn) % 3];
                host_queues_add(&hosts, (struct bytes){(char[]){(char)turn, (char)i}, 2},
                                (struct host_limits){.connections = 1}, &requests[turn][i]);
            }
            host_queues_serve(&hosts, START_US, start_any, NULL);
            assert_int_equal(hosts.in_flight - before, expected[first][turn]);
        }
        host_queues_free(&hosts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_spaces_the_starts_and_outlives_the_queue),
        cmocka_unit_test(hosts_take_turns_and_the_urgent_go_first),
        cmocka_unit_test(no_class_can_take_the_slots_that_are_kept_for_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
