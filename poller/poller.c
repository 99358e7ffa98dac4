#include "poller/poller.h"

#include "base/memory.h"
#include "poller/fetch.h"

#include <stdlib.h>

/* Besides those on the wire, polls wait for their host's turn, for a worker and for the writer. */
enum {
    POLLS_PER_CONNECTION = 4,
    SLOW_POLLS_PER_CONNECTION = 2,
    LEAST_POLLS = 256,
};

enum {
    MOST_PREVIEWS = 256,
};

static void start_poll(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task)
{
    fetch_start(context, txn, id, task);
}

bool poller_check(const struct poller_options *options, struct error *error)
{
    return string_is_empty(options->browser_command) || browser_check(options->browser_command, error);
}

struct poller *poller_start(const struct poller_options *options, struct error *error)
{
    if (!poller_check(options, error))
        return NULL;
    struct poller *poller = memory_zeroed(sizeof *poller);
    poller->options = *options;
    poller->backlog = BACKLOG_EMPTY;
    poller->previews.limit = MOST_PREVIEWS;
    poller->crash_watch = crash_watch_open(store_folder(options->store));
    if (!poller->crash_watch)
        log_warn(store_log(options->store),
                 "cannot write polls.state, so a poll that crashes the server goes unnoticed");
    pthread_mutex_init(&poller->suspects_turn, NULL);
    pthread_mutex_init(&poller->lock, NULL);
    pthread_cond_init(&poller->work_ended, NULL);
    if (!string_is_empty(options->browser_command))
        poller->browser =
            browser_start(options->browser_command, options->browser_timeout, options->max_size);
    poller->dispatcher = dispatcher_start(&(struct dispatcher_options){
        .name = "poller",
        .store = options->store,
        .kind = WORK_POLL,
        .limit = GREATER(POLLS_PER_CONNECTION * options->concurrency, LEAST_POLLS),
        .slow_kind = WORK_SLOW_POLL,
        .slow_limit = GREATER(SLOW_POLLS_PER_CONNECTION * options->concurrency, LEAST_POLLS),
        .net = options->net,
        .start = start_poll,
        .context = poller,
    });
    return poller;
}

void poller_stop(struct poller *poller)
{
    poller->stopping = true;
    net_cancel(poller->options.net, NET_POLL);
    if (poller->browser)
        browser_cancel(poller->browser);
    dispatcher_stop(poller->dispatcher);
    pthread_mutex_lock(&poller->lock);
    while (poller->previews.taken || poller->readers)
        pthread_cond_wait(&poller->work_ended, &poller->lock);
    pthread_mutex_unlock(&poller->lock);
    if (poller->browser)
        browser_stop(poller->browser);
    pthread_cond_destroy(&poller->work_ended);
    pthread_mutex_destroy(&poller->lock);
    pthread_mutex_destroy(&poller->suspects_turn);
    shares_free(&poller->previews);
    crash_watch_close(poller->crash_watch);
    free(poller);
}
