#include "base/clock.h"
#include "base/memory.h"
#include "subscriber/lease.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

#define TOPIC "https://example.com/~feed?a=1"

enum {
    SEEDS = 1500,
    EVENTS_PER_SEED = 80,
};

/* One feed's lease, with the little that the store does around lease_step(). */
struct world {
    struct arena arena;
    struct lease_policy policy;
    struct lease lease;
    int64_t now, last_push_at, last_poll_at;
    uint64_t seed, random;
    bool ended;
};

#define REQUIRE(world, condition) ((condition) ? (void)0 : broken(world, #condition))

static void broken(const struct world *world, const char *rule)
{
    fail_msg("seed %" PRIu64 " breaks: %s", world->seed, rule);
}

static uint64_t below(struct world *world, uint64_t limit)
{
    world->random++;
    return bytes_hash((struct bytes){(const char *)&world->random, sizeof world->random}, world->seed) %
           limit;
}

static void name_lease(struct world *world)
{
    struct lease_randomness random;
    for (size_t i = 0; i < sizeof random; i++)
        ((char *)&random)[i] = (char)below(world, 256);
    lease_assign_identity(&world->arena, &world->lease, world->lease.id + 1, &random);
}

static struct world world_of(uint64_t seed, const char *hub, uint64_t hub_count)
{
    struct world world = {
        .policy = {.public_url = "https://tidings.example",
                   .length = 10 * DAY,
                   .verify_timeout = 8 * SECOND,
                   .retry_first = 3 * SECOND,
                   .retry_max = HOUR,
                   .denied_retry = DAY,
                   .silence = 10 * MINUTE,
                   .refetch = HOUR},
        .now = 20000 * DAY,
        .seed = seed,
    };
    world.lease = (struct lease){.state = PUSH_PENDING,
                                 .hub = hub,
                                 .topic = TOPIC,
                                 .public_url = world.policy.public_url,
                                 .next_at = world.now,
                                 .hub_count = hub_count};
    name_lease(&world);
    return world;
}

static bool is_unchanged(const struct lease *a, const struct lease *b)
{
    return a->state == b->state && a->phase == b->phase && a->next_at == b->next_at &&
           a->expires_at == b->expires_at && a->silent_at == b->silent_at && a->silent == b->silent &&
           a->failures == b->failures && a->without_secret == b->without_secret &&
           a->without_length == b->without_length && string_equal(a->last_error, b->last_error);
}

static bool reveals(const struct lease *lease, const char *text)
{
    return text && (strstr(text, lease->secret) || strstr(text, lease->token));
}

static void check_step(struct world *world, const struct lease *before, enum lease_event_kind kind,
                       struct lease_result result)
{
    const struct lease *lease = &world->lease;
    REQUIRE(world, result.changed || is_unchanged(before, lease));
    REQUIRE(world, !(result.refused && result.changed));
    REQUIRE(world, result.why || (before->state == lease->state && !result.ended));
    REQUIRE(world, !reveals(lease, result.why) && !reveals(lease, lease->last_error));
    REQUIRE(world, before->token == lease->token && before->secret == lease->secret);
    if (lease_is_given_up(lease))
        return;
    REQUIRE(world, !lease_is_given_up(before));
    REQUIRE(world, !result.ended || kind == LEASE_ON_GIVE_UP);
    REQUIRE(world, before->expires_at <= world->now || before->without_secret == lease->without_secret);
    REQUIRE(world, before->state != PUSH_DENIED || lease->state == PUSH_DENIED || kind == LEASE_ON_SUBSCRIBE);
    REQUIRE(world, !before->silent || lease->state != PUSH_ACTIVE || kind == LEASE_ON_PUSH);
}

static void check_lease(struct world *world)
{
    const struct lease *lease = &world->lease;
    bool held = lease->state == PUSH_ACTIVE || lease->state == PUSH_SILENT;
    bool troubled = lease->state == PUSH_SILENT || lease->state == PUSH_DENIED || lease->state == PUSH_FAILED;
    REQUIRE(world, lease_due_at(lease) || lease_timer_at(lease));
    REQUIRE(world, lease_is_given_up(lease) || held == (lease->expires_at != 0));
    REQUIRE(world, !troubled || !string_is_empty(lease->last_error));
}

static struct lease_result happen(struct world *world, struct lease_event event)
{
    event.jitter = below(world, LEASE_JITTER_RANGE);
    event.last_push_at = world->last_push_at;
    event.last_poll_at = world->last_poll_at;
    event.may_poll = true;

    struct lease before = world->lease;
    struct lease_result result = lease_step(&world->arena, &world->policy, &world->lease, &event, world->now);
    check_step(world, &before, event.kind, result);
    world->ended = result.ended;
    if (result.try_next_hub) {
        world->lease = lease_successor(&world->lease, "http://other-hub.example/");
        name_lease(world);
    }
    if (!world->ended)
        check_lease(world);
    return result;
}

#define HAPPEN(world, ...) happen(world, (struct lease_event){.kind = __VA_ARGS__})

/* Lets time pass until the hub is asked. False if the lease ends first. */
static bool wait_until_asked(struct world *world)
{
    while (!world->ended) {
        int64_t due_at = lease_due_at(&world->lease), timer_at = lease_timer_at(&world->lease);
        bool asks = due_at && (!timer_at || due_at < timer_at);
        world->now = GREATER(world->now, asks ? due_at : timer_at);
        REQUIRE(world, HAPPEN(world, asks ? LEASE_ON_DUE : LEASE_ON_TIMER).changed);
        if (asks)
            return true;
    }
    return false;
}

static void verify(struct world *world, uint64_t seconds)
{
    HAPPEN(world, lease_is_given_up(&world->lease) ? LEASE_ON_UNSUBSCRIBE : LEASE_ON_SUBSCRIBE,
           .topic = TOPIC, .seconds = seconds);
}

/* A restart is a leap in time after which a reply may never come; both are among these. */
static void happen_at_random(struct world *world)
{
    static const int64_t leaps[] = {0, 0, 1, SECOND, 9 * SECOND, 11 * MINUTE, 2 * HOUR, 8 * DAY, 400 * DAY};
    static const int64_t statuses[] = {0, 202, 202, 204, 302, 400, 400, 403, 404, 429, 503};
    static const uint64_t lengths[] = {0, 1, 5, 3600, 864000, UINT64_MAX};
    static const char *const topics[] = {TOPIC, TOPIC, TOPIC, "https://example.com/other", ""};

    world->now += leaps[below(world, COUNT_OF(leaps))];
    if (!below(world, 3) && !wait_until_asked(world))
        return;
    const char *texts[] = {"", "no secret over http", world->lease.secret, world->lease.token};
    struct lease_event event = {
        .kind = below(world, 3) ? (enum lease_event_kind)below(world, LEASE_EVENT_KINDS) : LEASE_ON_REPLY,
        .status = statuses[below(world, COUNT_OF(statuses))],
        .retry_at = below(world, 4) ? 0 : world->now + (int64_t)below(world, 2 * DAY),
        .seconds = lengths[below(world, COUNT_OF(lengths))],
        .topic = topics[below(world, COUNT_OF(topics))],
        .text = bytes_of(texts[below(world, COUNT_OF(texts))]),
        .found_new = below(world, 2),
    };
    if (event.kind == LEASE_ON_GIVE_UP && below(world, 8))
        return;
    if (event.kind == LEASE_ON_GIVE_UP)
        event.text = BYTES("It has no active subscriber.");
    if (event.kind == LEASE_ON_PUSH)
        world->last_push_at = world->now;
    if (event.kind == LEASE_ON_POLL)
        world->last_poll_at = world->now;
    happen(world, event);
}

static void end_with_a_good_hub(struct world *world)
{
    bool given_up = lease_is_given_up(&world->lease);
    if (wait_until_asked(world)) {
        HAPPEN(world, LEASE_ON_REPLY, .status = 202);
        verify(world, 3600);
    }
    REQUIRE(world, world->ended == given_up);
    if (given_up)
        return;
    HAPPEN(world, LEASE_ON_PUSH);
    REQUIRE(world, world->lease.state == PUSH_ACTIVE && world->lease.expires_at == world->now + HOUR);
    REQUIRE(world, string_is_empty(world->lease.last_error));
}

static void end_with_a_dead_hub(struct world *world)
{
    bool given_up = lease_is_given_up(&world->lease);
    world->now += 4000 * DAY;
    for (int tries = 0; tries < 20 && wait_until_asked(world); tries++)
        HAPPEN(world, LEASE_ON_REPLY, .text = BYTES("connection refused"));
    REQUIRE(world, world->ended == given_up);
    if (given_up)
        return;
    REQUIRE(world, world->lease.state == PUSH_FAILED || world->lease.state == PUSH_DENIED);
    REQUIRE(world, string_equal(world->lease.last_error, "connection refused"));
    REQUIRE(world, lease_due_at(&world->lease) <= world->now + world->policy.denied_retry * 11 / 10);
}

static void any_order_of_events_ends_in_a_live_lease_or_a_stated_reason(void **state)
{
    (void)state;
    const char *chosen = getenv("LEASE_SEED");
    uint64_t first = chosen ? strtoull(chosen, NULL, 10) : 0, finished = 0;
    for (uint64_t seed = first; seed < first + SEEDS; seed++) {
        struct world world =
            world_of(seed, seed % 5 ? "http://hub.example/" : "https://hub.example/", 1 + seed % 3);
        for (uint64_t left = below(&world, EVENTS_PER_SEED); left && !world.ended; left--)
            happen_at_random(&world);
        finished += !world.ended;
        if (!world.ended)
            (seed % 2 ? end_with_a_good_hub : end_with_a_dead_hub)(&world);
        arena_free(&world.arena);
    }
    assert_true(finished > SEEDS / 2);
}

static void renewal_is_between_half_and_four_fifths_even_if_the_refetch_never_ends(void **state)
{
    (void)state;
    static const int64_t lengths[] = {SECOND, 7 * SECOND, HOUR, 10 * DAY, 400 * DAY};
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct world world = world_of(seed, "https://hub.example/", 1);
        int64_t length = lengths[seed % COUNT_OF(lengths)], verified_at = world.now;
        verify(&world, (uint64_t)(length / SECOND));
        wait_until_asked(&world);
        int64_t trusted = LESSER(length, world.policy.length);
        assert_in_range(world.now - verified_at, trusted / 2, trusted * 4 / 5);
        assert_int_equal(world.lease.state, PUSH_ACTIVE);
        arena_free(&world.arena);
    }
}

static void waits_double_up_to_an_hour_and_after_some_hours_up_to_a_day(void **state)
{
    (void)state;
    struct world world = world_of(1, "https://hub.example/", 1);
    wait_until_asked(&world);
    for (int64_t wait = 3 * SECOND, tries = 0; tries < 100;
         tries++, wait = LESSER(2 * wait, tries < 15 ? HOUR : DAY)) {
        int64_t failed_at = world.now;
        HAPPEN(&world, LEASE_ON_REPLY, .status = 500);
        wait_until_asked(&world);
        assert_in_range(world.now - failed_at, wait, wait * 11 / 10);
    }
    arena_free(&world.arena);
}

/* What each of the first requests carries when all get this answer: L for a length, S for a secret. */
static void assert_asks(const char *hub, int64_t status, const char *text, const char *expected)
{
    struct world world = world_of(1, hub, 1);
    const char *asked = "";
    for (int i = 0; i < 5; i++) {
        wait_until_asked(&world);
        asked = arena_format(&world.arena, "%s[%s%s]", asked, world.lease.without_length ? "" : "L",
                             world.lease.without_secret ? "" : "S");
        HAPPEN(&world, LEASE_ON_REPLY, .status = status, .text = bytes_of(text));
    }
    assert_string_equal(asked, expected);
    arena_free(&world.arena);
}

static void the_secret_is_the_last_thing_to_be_left_out(void **state)
{
    (void)state;
    assert_asks("http://hub.example/", 400, "", "[LS][S][LS][S][]");
    assert_asks("http://hub.example/", 400, "hub.secret needs https", "[LS][L][][LS][L]");
    assert_asks("http://hub.example/", 403, "", "[LS][LS][L][LS][L]");
    assert_asks("http://hub.example/", 500, "secret", "[LS][LS][LS][LS][LS]");
    assert_asks("https://hub.example/", 400, "hub.secret is wrong", "[LS][S][LS][S][LS]");
}

static void a_push_within_ten_minutes_either_side_of_the_poll_clears_the_hub(void **state)
{
    (void)state;
    static const struct {
        int64_t push; /* from the poll */
        enum push_state state;
    } cases[] = {{-10 * MINUTE - 1, PUSH_SILENT}, {-10 * MINUTE, PUSH_ACTIVE}, {10 * MINUTE, PUSH_ACTIVE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world world = world_of(1, "https://hub.example/", 1);
        int64_t polled_at = world.now;
        verify(&world, 864000);
        world.last_push_at = cases[i].push < 0 ? polled_at + cases[i].push : 0;
        HAPPEN(&world, LEASE_ON_POLL, .found_new = true);
        world.now += 10 * MINUTE;
        world.last_push_at = polled_at + cases[i].push;
        HAPPEN(&world, LEASE_ON_TIMER);
        assert_int_equal(world.lease.state, cases[i].state);
        arena_free(&world.arena);
    }
}

static void a_topic_matches_only_up_to_needless_escapes(void **state)
{
    (void)state;
    struct lease lease = {.state = PUSH_PENDING, .topic = TOPIC};
    static const char *const others[] = {"",
                                         TOPIC "/",
                                         "https://example.com/~feed",
                                         "http://example.com/~feed?a=1",
                                         "https://example.com/~feed%3Fa=1",
                                         "https://example.com/%7"};
    assert_true(lease_expects(&lease, &(struct lease_event){.kind = LEASE_ON_SUBSCRIBE,
                                                            .topic = "https://example.com/%7efeed?a=1"}));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(
            lease_expects(&lease, &(struct lease_event){.kind = LEASE_ON_SUBSCRIBE, .topic = others[i]}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_of_events_ends_in_a_live_lease_or_a_stated_reason),
        cmocka_unit_test(renewal_is_between_half_and_four_fifths_even_if_the_refetch_never_ends),
        cmocka_unit_test(waits_double_up_to_an_hour_and_after_some_hours_up_to_a_day),
        cmocka_unit_test(the_secret_is_the_last_thing_to_be_left_out),
        cmocka_unit_test(a_push_within_ten_minutes_either_side_of_the_poll_clears_the_hub),
        cmocka_unit_test(a_topic_matches_only_up_to_needless_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
