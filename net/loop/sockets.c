#include "net/loop/sockets.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 256,
};

/* An event's data is its pool's policy above the descriptor, or this. */
#define WAKEUP UINT64_MAX

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *argument, void *assigned)
{
    (void)easy, (void)assigned;
    const struct connection_pool *pool = argument;
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.u64 = (uint64_t)pool->policy << 32 | (uint32_t)socket,
    };
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(pool->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(pool->epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(pool->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0; /* a socket that cannot be watched meets its deadline; an error here would end all transfers */
}

static int set_timer(CURLM *multi, long timeout, void *argument)
{
    (void)multi;
    struct connection_pool *pool = argument;
    pool->timer_us = timeout < 0 ? INT64_MAX : clock_steady_us() + timeout * 1000;
    return 0;
}

bool sockets_open(struct sockets *sockets, uint64_t kept_connections, struct error *error)
{
    sockets->epoll = epoll_create1(EPOLL_CLOEXEC);
    sockets->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = WAKEUP};
    if (sockets->epoll < 0 || sockets->wakeup < 0 ||
        epoll_ctl(sockets->epoll, EPOLL_CTL_ADD, sockets->wakeup, &event) != 0)
        return error_set(error, ERROR_SYSTEM, "cannot start the HTTP client: %s", strerror(errno));

    for (enum address_policy policy = 0; policy < ADDRESS_POLICIES; policy++) {
        struct connection_pool *pool = &sockets->pools[policy];
        *pool = (struct connection_pool){.multi = memory_require(curl_multi_init()),
                                         .policy = policy,
                                         .epoll = sockets->epoll,
                                         .timer_us = INT64_MAX};
        curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
        curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
        curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
        curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)kept_connections);
#if CURL_AT_LEAST_VERSION(8, 20, 0)
        /* By default, twenty slow lookups would hold up all others. A lookup keeps its thread after its
         * transfer has given up, so even the number of transfers is too low a limit. */
        curl_multi_setopt(pool->multi, CURLMOPT_RESOLVE_THREADS_MAX, (long)INT32_MAX);
        curl_multi_setopt(pool->multi, CURLMOPT_QUICK_EXIT, 1L); /* closing does not wait for them */
#endif
    }
    return true;
}

void sockets_close(struct sockets *sockets)
{
    for (size_t i = 0; i < ADDRESS_POLICIES; i++)
        if (sockets->pools[i].multi)
            curl_multi_cleanup(sockets->pools[i].multi);
    close(sockets->wakeup);
    close(sockets->epoll);
}

void sockets_wake(struct sockets *sockets)
{
    eventfd_write(sockets->wakeup, 1);
}

static void handle_event(struct sockets *sockets, struct epoll_event event)
{
    if (event.data.u64 == WAKEUP) {
        eventfd_read(sockets->wakeup, &(eventfd_t){0});
        return;
    }
    /* An error counts as input: reading it gives a better message, and what came before it. */
    int ready = (event.events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (event.events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
    curl_multi_socket_action(sockets->pools[event.data.u64 >> 32].multi, (int)(uint32_t)event.data.u64, ready,
                             &(int){0});
}

static void run_timer(struct connection_pool *pool)
{
    if (pool->timer_us > clock_steady_us())
        return;
    pool->timer_us = INT64_MAX;
    curl_multi_socket_action(pool->multi, CURL_SOCKET_TIMEOUT, 0, &(int){0});
    /* libcurl does not announce a timer again that it finds not quite due. */
    long timeout = -1;
    curl_multi_timeout(pool->multi, &timeout);
    set_timer(pool->multi, timeout, pool);
}

void sockets_run(struct sockets *sockets, int64_t until_us)
{
    for (size_t i = 0; i < ADDRESS_POLICIES; i++)
        until_us = LESSER(until_us, sockets->pools[i].timer_us);
    int64_t wait_us = until_us - clock_steady_us();
    int timeout = wait_us <= 0 ? 0 : (int)((LESSER(wait_us, HOUR * 1000) + 999) / 1000);

    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(sockets->epoll, events, EVENTS_AT_ONCE, timeout);
    for (int i = 0; i < count; i++)
        handle_event(sockets, events[i]);
    for (size_t i = 0; i < ADDRESS_POLICIES; i++)
        run_timer(&sockets->pools[i]);
}

CURL *sockets_next_ended(struct sockets *sockets, CURLcode *result)
{
    for (size_t i = 0; i < ADDRESS_POLICIES; i++) {
        const CURLMsg *message = curl_multi_info_read(sockets->pools[i].multi, &(int){0});
        if (message) {
            *result = message->data.result;
            return message->easy_handle;
        }
    }
    return NULL;
}
