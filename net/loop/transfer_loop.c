#include "net/loop/transfer_loop.h"

#include "base/clock.h"
#include "base/memory.h"

bool transfer_loop_open(struct transfer_loop *loop, struct transfer_setup *setup, uint64_t kept_connections,
                        struct error *error)
{
    *loop = (struct transfer_loop){.setup = setup, .deadline_us = INT64_MAX};
    pthread_mutex_init(&loop->lock, NULL);
    TAILQ_INIT(&loop->inbox);
    TAILQ_INIT(&loop->running);
    return sockets_open(&loop->sockets, kept_connections, error);
}

void transfer_loop_close(struct transfer_loop *loop)
{
    sockets_close(&loop->sockets);
    pthread_mutex_destroy(&loop->lock);
}

bool transfer_loop_add(struct transfer_loop *loop, struct transfer *transfer)
{
    pthread_mutex_lock(&loop->lock);
    bool first = TAILQ_EMPTY(&loop->inbox);
    TAILQ_INSERT_TAIL(&loop->inbox, transfer, link);
    pthread_mutex_unlock(&loop->lock);
    return first;
}

void transfer_loop_recheck(struct transfer_loop *loop)
{
    loop->recheck = true;
    sockets_wake(&loop->sockets);
}

static void end(struct transfer_loop *loop, struct transfer *transfer, CURLcode result,
                struct transfer_list *ended)
{
    transfer_end(transfer, result);
    TAILQ_REMOVE(&loop->running, transfer, link);
    TAILQ_INSERT_TAIL(ended, transfer, link);
}

/* Ends the transfer if it is cancelled or past its deadline, and resumes it if it waits for memory. */
static void check(struct transfer_loop *loop, struct transfer *transfer, int64_t now_us,
                  struct transfer_list *ended)
{
    if (loop->setup->cancelled & 1U << transfer->request->purpose) {
        transfer->reply->public.error = TRANSFER_CANCELLED;
        end(loop, transfer, CURLE_ABORTED_BY_CALLBACK, ended);
        return;
    }
    CURLcode result = transfer_resume(transfer);
    if (result == CURLE_OK && !transfer->paused_us && transfer->deadline_us <= now_us)
        result = CURLE_OPERATION_TIMEDOUT;
    if (result != CURLE_OK)
        end(loop, transfer, result, ended);
    else if (!transfer->paused_us)
        loop->deadline_us = LESSER(loop->deadline_us, transfer->deadline_us);
}

static void check_all(struct transfer_loop *loop, struct transfer_list *ended)
{
    int64_t now_us = clock_steady_us();
    if (!atomic_exchange(&loop->recheck, false) && now_us < loop->deadline_us)
        return;
    loop->deadline_us = INT64_MAX;
    for (struct transfer *transfer = TAILQ_FIRST(&loop->running), *next; transfer; transfer = next) {
        next = TAILQ_NEXT(transfer, link);
        check(loop, transfer, now_us, ended);
    }
}

static void start_arrivals(struct transfer_loop *loop, struct transfer_list *ended)
{
    struct transfer_list arrived = TAILQ_HEAD_INITIALIZER(arrived);
    pthread_mutex_lock(&loop->lock);
    TAILQ_CONCAT(&arrived, &loop->inbox, link);
    pthread_mutex_unlock(&loop->lock);

    for (struct transfer *transfer; (transfer = TAILQ_FIRST(&arrived));) {
        TAILQ_REMOVE(&arrived, transfer, link);
        TAILQ_INSERT_TAIL(&loop->running, transfer, link);
        transfer_start(transfer, &loop->sockets);
        check(loop, transfer, transfer->started_us, ended);
    }
}

void transfer_loop_run(struct transfer_loop *loop, int64_t until_us, struct transfer_list *ended)
{
    start_arrivals(loop, ended);
    sockets_run(&loop->sockets, TAILQ_EMPTY(ended) ? LESSER(until_us, loop->deadline_us) : 0);
    CURLcode result;
    for (CURL *easy; (easy = sockets_next_ended(&loop->sockets, &result));)
        end(loop, transfer_of(easy), result, ended);
    check_all(loop, ended);
}
