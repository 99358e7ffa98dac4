/* A hub may verify a request before it answers it, and the server may crash at any point. So a request to
 * subscribe or unsubscribe is recorded first, then sent, and then its answer is recorded. It frees itself. */
#pragma once

#include "catalog/dispatcher.h"

/* A dispatcher's `start`, with the `struct websub` as its context. */
void hub_request_start(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task);
