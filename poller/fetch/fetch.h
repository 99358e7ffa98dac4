/* One poll of one feed, from its first request to its report. It has one owner at a time, and passes from the
 * dispatcher to the client's thread, to a worker or the browser's thread, and last to the writer. */
#pragma once

#include "catalog/dispatcher.h"
#include "catalog/domain.h"
#include "poller/browser.h"
#include "poller/poller.h"
#include "poller/route.h"

#include <stdatomic.h>

struct poller {
    struct poller_options options;
    struct dispatcher *dispatch;
    struct browser *browser; /* NULL if there is no command */
    atomic_bool stopping;
};

struct fetch {
    struct poller *poller;
    struct dispatcher_task *task;
    struct arena arena;
    struct feed feed;   /* as it was at the start */
    bool unconditional; /* it is time to read the feed whatever its validators and hash say */

    struct redirect_chain route;
    bool browser_agent, browser_retry; /* the rule for the route's present address */
    size_t egress;                     /* the one after the client's last is the browser */
    size_t ways_tried;                 /* since the route's start */
    bool browser_used;
    bool contacted; /* a request has left */

    struct net_request request;
    struct net_reply *reply;
    struct pool_job job;
    struct browser_job browser_job;

    struct error error;      /* of the latest attempt */
    bool barred;             /* another way out might have got through where that one did not */
    const char *barrier;     /* what the first way met, once another is tried */
    struct error *dead_link; /* why the page's link was given up, if it was */
    struct polled_command report;
};

/* The publisher's word that there is no such feed, which nothing tries to get round. */
static inline bool status_is_final(int64_t status)
{
    return status == 404 || status == 410;
}

void fetch_start(struct poller *poller, struct txn *txn, uint64_t id, struct dispatcher_task *task);

/* request.c */

/* Fills in `fetch->request` for the route's present address, but for its `done`. */
void fetch_build_request(struct fetch *fetch);

/* Whether the present address is the one that the stored validators and hash may be compared with. */
bool fetch_is_conditional(const struct fetch *fetch);
bool fetch_sends_validators(const struct fetch *fetch);
bool fetch_sends_credentials(const struct fetch *fetch);

/* read.c */

enum verdict {
    VERDICT_SUCCESS, /* the report is ready */
    VERDICT_LINK,    /* the route has moved on to the feed that a page links to */
    VERDICT_BARRED,  /* another way out may get through */
    VERDICT_FAILED,
};

/* Judges a whole reply that is no redirect, and fills in the report or the error. The report may point into
 * `arena`. Slow, unless the status is 304. */
enum verdict fetch_read(struct fetch *fetch, const struct net_reply *reply, struct arena *arena);
