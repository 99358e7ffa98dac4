#include "net/loop/tls_threads.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdlib.h>

enum {
    /* A thread is passed over when it has made this many more connections than another in one period. */
    HANDSHAKES_AHEAD = 8,
    PERIOD_PER_THREAD = 128, /* in transfers */
};

struct tls_thread {
    struct tls_threads *threads;
    struct transfer_loop loop;
    pthread_t thread;
    atomic_size_t handshakes; /* in this period */
    atomic_size_t transfers;  /* that it has been given and has not ended */
};

struct tls_threads {
    struct sockets *client;
    atomic_bool stopping;
    size_t added; /* transfers, ever */

    pthread_mutex_t lock; /* guards `ended` */
    struct transfer_list ended;

    size_t count;
    struct tls_thread list[];
};

static void *run(void *argument)
{
    struct tls_thread *thread = argument;
    struct tls_threads *threads = thread->threads;
    while (!threads->stopping) {
        struct transfer_list ended = TAILQ_HEAD_INITIALIZER(ended);
        transfer_loop_run(&thread->loop, INT64_MAX, &ended);
        if (TAILQ_EMPTY(&ended))
            continue;
        for (struct transfer *transfer = TAILQ_FIRST(&ended); transfer;
             transfer = TAILQ_NEXT(transfer, link)) {
            thread->handshakes += transfer->socket_opened;
            thread->transfers--;
        }
        pthread_mutex_lock(&threads->lock);
        TAILQ_CONCAT(&threads->ended, &ended, link);
        pthread_mutex_unlock(&threads->lock);
        sockets_wake(threads->client);
    }
    return NULL;
}

struct tls_threads *tls_threads_start(struct transfer_setup *setup, size_t count, uint64_t kept_connections,
                                      struct sockets *client, struct error *error)
{
    struct tls_threads *threads = memory_zeroed(sizeof *threads + count * sizeof *threads->list);
    threads->client = client;
    pthread_mutex_init(&threads->lock, NULL);
    TAILQ_INIT(&threads->ended);
    for (; threads->count < count; threads->count++) {
        struct tls_thread *thread = &threads->list[threads->count];
        thread->threads = threads;
        if (!transfer_loop_open(&thread->loop, setup, kept_connections, error)) {
            transfer_loop_close(&thread->loop);
            tls_threads_stop(threads);
            return NULL;
        }
        thread->thread = thread_start("https", run, thread);
    }
    return threads;
}

void tls_threads_stop(struct tls_threads *threads)
{
    if (!threads)
        return;
    threads->stopping = true;
    tls_threads_recheck(threads);
    for (size_t i = 0; i < threads->count; i++) {
        pthread_join(threads->list[i].thread, NULL);
        transfer_loop_close(&threads->list[i].loop);
    }
    pthread_mutex_destroy(&threads->lock);
    free(threads);
}

static struct tls_thread *choose_thread(struct tls_threads *threads, uint64_t host)
{
    if (++threads->added % (PERIOD_PER_THREAD * threads->count) == 0) {
        for (size_t i = 0; i < threads->count; i++)
            threads->list[i].handshakes = 0;
    }
    struct tls_thread *home = &threads->list[host % threads->count], *idlest = home;
    size_t fewest = home->handshakes;
    for (struct tls_thread *thread = threads->list; thread < threads->list + threads->count; thread++) {
        fewest = LESSER(fewest, thread->handshakes);
        if (thread->handshakes + thread->transfers < idlest->handshakes + idlest->transfers)
            idlest = thread;
    }
    return home->handshakes < fewest + HANDSHAKES_AHEAD ? home : idlest;
}

void tls_threads_add(struct tls_threads *threads, uint64_t host, struct transfer *transfer)
{
    struct tls_thread *thread = choose_thread(threads, host);
    thread->transfers++;
    if (transfer_loop_add(&thread->loop, transfer))
        sockets_wake(&thread->loop.sockets);
}

void tls_threads_collect(struct tls_threads *threads, struct transfer_list *ended)
{
    pthread_mutex_lock(&threads->lock);
    TAILQ_CONCAT(ended, &threads->ended, link);
    pthread_mutex_unlock(&threads->lock);
}

void tls_threads_recheck(struct tls_threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        transfer_loop_recheck(&threads->list[i].loop);
}
