/* The least that a poller can do: conditional GETs on libcurl multi, driven by epoll, recording nothing.
 * Every answer must be a 304. It prints its counts as JSON.
 *
 *   fetch_loop urls=FILE etag=TAG ms=N [connections=64] [ca-file=BUNDLE]
 *
 * Each connection asks for one of the URLs again and again. */
#include "base/clock.h"
#include "base/memory.h"
#include "tests/bench/tools/options.h"

#include <curl/curl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

struct loop {
    CURLM *multi;
    int epoll;
    long polls, connects;
};

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *unused)
{
    (void)easy, (void)unused;
    const struct loop *loop = context;
    struct epoll_event event = {(what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                {.fd = socket}};
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(loop->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(loop->epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(loop->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static CURL *new_transfer(const char *url, struct curl_slist *headers, const char *ca_file)
{
    CURL *easy = memory_require(curl_easy_init());
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    if (ca_file) {
        /* libcurl keeps a parsed bundle only where there is no CA path. */
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    return easy;
}

static void restart_finished(struct loop *loop)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(loop->multi, &left));) {
        CURL *easy = message->easy_handle;
        long status = 0, connects = 0;
        curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(easy, CURLINFO_NUM_CONNECTS, &connects);
        if (status != 304)
            errx(1, "status %ld: %s", status, curl_easy_strerror(message->data.result));
        loop->polls++;
        loop->connects += connects;
        curl_multi_remove_handle(loop->multi, easy);
        curl_multi_add_handle(loop->multi, easy);
    }
}

static void run(struct loop *loop, int64_t duration)
{
    for (int64_t end = clock_steady() + duration; clock_steady() < end;) {
        struct epoll_event events[256];
        int running;
        curl_multi_socket_action(loop->multi, CURL_SOCKET_TIMEOUT, 0, &running);
        int count = epoll_wait(loop->epoll, events, COUNT_OF(events), 10);
        for (int i = 0; i < count; i++) {
            int ready = (events[i].events & EPOLLIN ? CURL_CSELECT_IN : 0) |
                        (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
            curl_multi_socket_action(loop->multi, events[i].data.fd, ready, &running);
        }
        restart_finished(loop);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct loop loop = {.multi = memory_require(curl_multi_init()), .epoll = epoll_create1(0)};
    curl_multi_setopt(loop.multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(loop.multi, CURLMOPT_SOCKETDATA, &loop);

    struct lines urls = option_lines(arguments, "urls");
    struct buffer condition = {0};
    buffer_format(&condition, "If-None-Match: %s", option_text(arguments, "etag"));
    struct curl_slist *headers = curl_slist_append(NULL, buffer_string(&condition));
    size_t connections = option_number(arguments, "connections", 64);
    CURL **transfers = memory_zeroed(connections * sizeof *transfers);
    for (size_t i = 0; i < connections; i++) {
        transfers[i] = new_transfer(urls.lines[i % urls.count], headers, option_text(arguments, "ca-file"));
        curl_multi_add_handle(loop.multi, transfers[i]);
    }

    run(&loop, SECOND / 4); /* reads the bundle and opens the connections */
    loop.polls = loop.connects = 0;
    int64_t start_us = clock_steady_us();
    clock_t cpu = clock();
    run(&loop, (int64_t)option_number(arguments, "ms", SECOND));
    printf("{\"polls\": %ld, \"connects\": %ld, \"seconds\": %f, \"cpu_seconds\": %f}\n", loop.polls,
           loop.connects, (double)(clock_steady_us() - start_us) / 1e6,
           (double)(clock() - cpu) / CLOCKS_PER_SEC);

    for (size_t i = 0; i < connections; i++)
        curl_easy_cleanup(transfers[i]);
    curl_multi_cleanup(loop.multi);
    curl_slist_free_all(headers);
    buffer_free(&condition);
    lines_free(&urls);
    free(transfers);
    return 0;
}
