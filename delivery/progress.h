/* A sender's progress must survive a crash, and in a cluster pass to another node. So each step that it takes
 * is a command, which the store accepts only if no change to the webhook has made it void. */
#pragma once

#include "delivery/batch.h"
#include "delivery/webhooks.h"

enum delivery_step {
    /* From reading the log. */
    DELIVERY_ADVANCED,  /* nothing up to `reached` passed the filter */
    DELIVERY_OVERTAKEN, /* nor did anything up to `reached`, and what followed has been pruned */
    DELIVERY_STAGED,    /* `list` holds what passed, up to `reached` */

    /* From the answer to a message of `count` events, up to `reached`. Each has its `status`, or 0 if none
     * came. */
    DELIVERY_ACKNOWLEDGED,
    DELIVERY_TOO_LARGE, /* the next message is smaller */
    DELIVERY_FAILED,    /* with `error`; to be tried again after `pause` */
    DELIVERY_GONE,      /* a failure that says that the endpoint is no more */
    DELIVERY_REJECTED,  /* a chat's refusal, which may or may not be about the message: see refusals.h */

    /* Of registrations. */
    DELIVERY_VERIFIED, /* the callback has confirmed the request */
    DELIVERY_ENDED,    /* it has expired, or the callback does not want it */

    DELIVERY_DAMAGED,      /* no message was sent, since the batch's copy of the event `reached` is damaged */
    DELIVERY_LIST_DAMAGED, /* ... or the list of its events is */
    DELIVERY_STEPS,
};

/* What became of a webhook as it was at `version` and `position`, with that `batch` or none. ERROR_CONFLICT
 * if it has moved on since; ERROR_NOT_FOUND. Gives `number` 1 if an event was skipped. */
struct delivery_command {
    uint64_t webhook, version, position, batch;
    enum delivery_step step;
    uint64_t reached;
    struct batch_list list;
    uint64_t count;
    int64_t status;
    const char *error;
    int64_t pause;
    struct covered_edits covered; /* with `list` */
    bool is_probe;                /* the message was the event `reached` alone, ahead of its turn */
};
extern const struct command_type delivery_command_type;
