/* Subscribe and refresh requests are answered only once their feed has been fetched, and wait here until
 * then. They never talk to the poller: their command makes the feed due, and the store's notice says how it
 * went, whichever node fetched it. */
#pragma once

#include "server/http/request.h"

struct waiters *waiters_start(struct store *store);

/* No request may be waiting. */
void waiters_stop(struct waiters *waiters);

/* Both are called in a command's `done`, so that no notice is missed. `then` runs on the pool, and finds in
 * `request->error` the notice's error, or a 503 if fetch_wait has passed. */

/* `*same_as` is set as in the notice. */
void waiters_await_subscription(struct request *request, uint64_t subscription, uint64_t *same_as,
                                request_handler *then);
void waiters_await_refresh(struct request *request, uint64_t feed, uint64_t ticket, request_handler *then);
