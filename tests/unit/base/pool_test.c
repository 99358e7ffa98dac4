#include "base/pool.h"

#include "base/memory.h"

#include <semaphore.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

/* It runs until the test lets it end. */
struct endless_job {
    struct pool_job job;
    sem_t *started, *may_end;
};

static void run_endlessly(struct pool_job *job)
{
    struct endless_job *endless = CONTAINER_OF(job, struct endless_job, job);
    sem_post(endless->started);
    sem_wait(endless->may_end);
}

static void each_kind_of_work_starts_while_the_others_take_all_that_they_can(void **state)
{
    (void)state;
    static const enum pool_queue lanes[] = {POOL_URGENT, POOL_BACKGROUND, POOL_SLOW_FEED, POOL_SMALL_FEED};
    enum {
        KINDS = COUNT_OF(lanes),
        JOBS = 20
    };
    for (size_t first = 0; first < KINDS; first++) {
        struct pool *pool = pool_start(2 + first);
        struct endless_job jobs[KINDS][JOBS];
        sem_t started[KINDS], may_end;
        sem_init(&may_end, 0, 0);
        for (size_t kind = 0; kind < KINDS; kind++) {
            sem_init(&started[kind], 0, 0);
            for (size_t i = 0; i < JOBS; i++) {
                jobs[kind][i] = (struct endless_job){{.run = run_endlessly}, &started[kind], &may_end};
                pool_submit(pool, lanes[(first + kind) % KINDS], &jobs[kind][i].job);
            }
            assert_int_equal(sem_timedwait(&started[kind], &(struct timespec){time(NULL) + 60, 0}), 0);
        }
        for (size_t i = 0; i < (size_t)KINDS * JOBS; i++)
            sem_post(&may_end);
        pool_stop(pool);
    }
}

struct named_job {
    struct pool_job job;
    char name;
    char *order;
};

static void note_name(struct pool_job *job)
{
    const struct named_job *named = CONTAINER_OF(job, struct named_job, job);
    named->order[strlen(named->order)] = named->name;
}

static void owners_take_turns_and_each_keeps_its_order(void **state)
{
    (void)state;
    struct pool *pool = pool_start(2); /* so background work has one thread */
    sem_t started, may_end;
    sem_init(&started, 0, 0);
    sem_init(&may_end, 0, 0);
    struct endless_job first = {{.run = run_endlessly}, &started, &may_end};
    pool_submit(pool, POOL_BACKGROUND, &first.job);
    sem_wait(&started);

    static const uint64_t owners[] = {7, 7, 7, 7, 0, 0, 9};
    struct named_job jobs[COUNT_OF(owners)];
    char order[COUNT_OF(owners) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        jobs[i] = (struct named_job){{.run = note_name, .owner = owners[i]}, "abcdXY1"[i], order};
        pool_submit(pool, POOL_BACKGROUND, &jobs[i].job);
    }
    sem_post(&may_end);
    pool_stop(pool);
    assert_string_equal(order, "aX1bYcd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_work_starts_while_the_others_take_all_that_they_can),
        cmocka_unit_test(owners_take_turns_and_each_keeps_its_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
