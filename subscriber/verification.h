/* Before a hub starts or ends a subscription, it asks the callback with a GET whether that is wanted; it
 * reports a denial the same way. This answers such a request. Any thread may call. */
#pragma once

#include "storage/command.h"
#include "subscriber/subscriber.h"

/* The hub.* parameters. One that is absent has NULL data. */
struct verification {
    uint64_t owner; /* of the work that it causes */
    struct bytes token;
    struct bytes mode, topic, challenge, lease_seconds, reason;
};

/* `done` may run before this returns. It gets ERROR_NOT_FOUND for all that is not wanted, and ERROR_NONE only
 * once the step is on disk. */
void verification_receive(const struct websub *websub, const struct verification *verification,
                          command_done *done, void *context);
