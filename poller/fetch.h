/* A poll may take several requests: redirects, a page's link to its feed, other egress routes. A fetch
 * holds its state from the first request until the store has its report. It is private to poller/.
 *
 * One thread owns it at a time. It passes from the dispatcher to the HTTP client, to a worker or the
 * browser's thread, and last to the writer, whose callback frees it. */
#pragma once

#include "catalog/dispatcher.h"
#include "catalog/domains.h"
#include "items/plan.h"
#include "poller/browser.h"
#include "poller/poller.h"
#include "poller/redirect_chain.h"

#include <stdatomic.h>

struct poller {
    struct poller_options options;
    struct dispatcher *dispatcher;
    struct browser *browser; /* NULL if there is no command */
    atomic_bool stopping;
};

struct fetch {
    struct poller *poller;
    struct dispatcher_task *task;
    struct arena arena;
    struct feed feed;   /* as it was at the start */
    bool unconditional; /* it is time to read the feed whatever its validators and hash say */

    struct redirect_chain chain;
    bool browser_agent, browser_retry; /* from the domain rule of the present address */
    size_t egress;                     /* an egress route of the client; one past its last is the browser */
    size_t egresses_tried;             /* since the chain last started */
    bool browser_used;
    bool contacted; /* a request has left */

    struct net_request request;
    struct net_reply *reply;
    struct pool_job job;
    struct browser_job browser_job;

    struct error error;       /* of the latest attempt */
    bool denied;              /* another egress route might succeed where that attempt failed */
    const char *first_denial; /* the first egress route's error, once another is tried */
    struct error *dead_link;  /* why the page's link was given up, if it was */
    struct poll_report_command report;
    struct ingest_plan *plan;    /* for the report's document, or NULL */
    struct arena document_arena; /* holds that */
};

/* The publisher says that there is no such feed, so no other egress route is tried. */
static inline bool status_is_final(int64_t status)
{
    return status == 404 || status == 410;
}

void fetch_start(struct poller *poller, struct txn *txn, uint64_t id, struct dispatcher_task *task);

/* fetch_request.c */

/* Fills in `fetch->request` for the chain's present address, except its `done`. */
void fetch_build_request(struct fetch *fetch);

/* Whether the present address is the one that the stored validators and hash may be compared with. */
bool fetch_is_conditional(const struct fetch *fetch);
bool fetch_sends_validators(const struct fetch *fetch);
bool fetch_sends_credentials(const struct fetch *fetch);

/* fetch_response.c */

enum fetch_result {
    FETCH_SUCCESS, /* the report is ready */
    FETCH_LINK,    /* the chain has moved on to the address that a page names */
    FETCH_DENIED,  /* another egress route may succeed */
    FETCH_FAILED,
};

/* How long a Cache-Control header lets a response stand; -1 if it does not say. */
int64_t fetch_cache_lifetime(const char *header);

/* Judges a whole reply that is no redirect, and fills in the report or the error. The report may point into
 * `arena`. Slow, unless the status is 304. */
enum fetch_result fetch_read_response(struct fetch *fetch, const struct net_reply *reply,
                                      struct arena *arena);
