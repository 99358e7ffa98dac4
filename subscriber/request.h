/* One request to a hub, from the moment that it is due until its answer is on disk. */
#pragma once

#include "catalog/dispatcher.h"

/* A dispatcher's `start`, with the `struct websub` as its context. */
void hub_request_start(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task);
