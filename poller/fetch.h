/* A poll may take several requests: redirects, a page's link to its feed, other egress routes. A fetch
 * holds its state from the first request until the store has its report. It is private to poller/.
 *
 * One thread owns it at a time. It passes from the dispatcher to the HTTP client, to a worker or the
 * browser's thread, and last to the writer, whose callback frees it. */
#pragma once

#include "base/shares.h"
#include "catalog/dispatcher.h"
#include "catalog/domains.h"
#include "items/reading.h"
#include "poller/backlog.h"
#include "poller/browser.h"
#include "poller/crash_watch.h"
#include "poller/discovery.h"
#include "poller/poller.h"
#include "poller/redirect_chain.h"

#include <pthread.h>
#include <stdatomic.h>

struct poller {
    struct poller_options options;
    struct dispatcher *dispatcher;
    struct browser *browser; /* NULL if there is no command */
    atomic_bool stopping;
    struct backlog backlog;
    struct crash_watch *crash_watch;
    /* Polls that met a crash are parsed one at a time, to tell which of them caused it. */
    pthread_mutex_t suspects_turn;

    pthread_mutex_t lock;
    pthread_cond_t work_ended;
    struct shares previews; /* those that are running; under the lock */
    size_t readers;         /* likewise, the threads that read a body: each may outlast its fetch */
};

struct fetch {
    struct poller *poller;
    struct dispatcher_task *task;
    struct preview *preview; /* in place of a task: what is found goes there, and not to the store */
    struct fetch_page *page; /* set if it is for an older page of the feed, and so no poll */
    uint64_t work;           /* its id in the due queue; 0 for a preview */
    uint64_t crashes;        /* how often in a row the server has crashed while reading it */
    struct arena arena;
    struct feed feed;   /* as it was at the start */
    bool unconditional; /* it is time to read the feed whatever its validators and hash say */

    struct discovery *discovery; /* NULL once the feed's URL has ever led to a feed */
    struct redirect_chain chain;
    bool browser_agent, browser_retry; /* from the domain rule of the present address */
    size_t egress;                     /* an egress route of the client; one past its last is the browser */
    size_t egresses_tried;             /* since the chain last started */
    bool browser_used;
    bool contacted;      /* a request has left */
    const char *cookies; /* the jar, which lasts for this fetch */
    bool downgraded;     /* a request was repeated by HTTP/1.1 */

    struct net_request request;
    struct net_reply *reply;
    struct pool_job job;
    struct browser_job browser_job;

    struct error error;       /* of the latest attempt */
    bool denied;              /* another egress route might succeed where that attempt failed */
    const char *first_denial; /* the first egress route's error, once another is tried */
    struct poll_report_command report;
    size_t document_size;   /* as counted in the backlog; 0 if there is no document to store */
    atomic_bool half_ended; /* of a late report: see end_late() */
    bool recorded;
};

/* The publisher says that there is no such feed, so no other egress route is tried. */
static inline bool status_is_final(int64_t status)
{
    return status == 404 || status == 410;
}

/* `id` is a feed's, perhaps with WORK_ARCHIVE_PAGE. */
void fetch_start(struct poller *poller, struct txn *txn, uint64_t id, struct dispatcher_task *task);
void fetch_start_preview(struct poller *poller, const struct feed *feed, struct preview *preview);

/* The `commit` of a fetch's reading. */
void fetch_report_document(void *context, const struct ingest *last, const struct error *error);

/* preview.c */

/* Lists a feed under `url`, unless the address that it was `served_by` has been listed. */
void preview_add(struct preview *preview, const char *url, const char *served_by,
                 const struct document *document);

/* Whether nobody waits for it any more. */
bool preview_is_closed(const struct preview *preview);

/* The fetch's last call. `error` says why nothing was found, if nothing was. */
void preview_end(struct preview *preview, const struct error *error, bool reached_site);

/* fetch_page.c */

/* Sets `fetch->page`, and returns its address. */
const char *fetch_page_begin(struct fetch *fetch, struct txn *txn);

/* False, with the fetch's error set, if the walk has been at the chain's address or read that document. */
bool fetch_page_admits_address(struct fetch *fetch);
bool fetch_page_admits_document(struct fetch *fetch, const struct document *document);

/* Submits what `fetch->report` says of the page. */
void fetch_page_submit(struct fetch *fetch, command_done *done);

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
    FETCH_STORING, /* its document is being stored, and the fetch may have ended already */
    FETCH_LINK,    /* the chain has moved on to the target of a meta refresh */
    FETCH_PAGE,    /* it is a page with links to feeds, which discovery has taken */
    FETCH_DENIED,  /* another egress route may succeed */
    FETCH_FAILED,
};

/* How long a Cache-Control header lets a response stand; -1 if it does not say. */
int64_t fetch_cache_lifetime(const char *header);

/* Judges a reply that is no redirect, and fills in the report or the error. Slow, unless the status is 304.
 */
enum fetch_result fetch_read_response(struct fetch *fetch, const struct net_reply *reply);
