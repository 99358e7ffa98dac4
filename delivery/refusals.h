/* A chat answers 400 to an item that it will never take, and also to everything while the chat itself is out
 * of order. The answer does not say which it is. These rules find out, so that no item is lost that could be
 * delivered:
 *
 * 1. A refused message is halved, down to the batch's first event.
 * 2. If that is refused alone, later events are sent ahead of it, one at a time, as probes.
 * 3. If they are refused too, the webhook waits and starts again. New events join the batch meanwhile.
 * 4. Once a probe is accepted, each event before it is tried again, and skipped if it is still refused.
 *
 * They run inside a command, which stores the webhook afterwards. */
#pragma once

#include "delivery/progress.h"

enum {
    REFUSALS_MAX_BATCH = 1000, /* events; further ones wait in the log */
};

enum refusal_verdict {
    REFUSAL_TRY_ANOTHER, /* the next message is another, and need not wait */
    REFUSAL_WAIT,        /* the chat has refused all that there is */
    REFUSAL_SKIP,        /* the batch's first event is to blame, and is now `last_skipped` */
};

/* The chat has refused the batch's next message. */
enum refusal_verdict refusals_judge(struct txn *txn, struct webhook *webhook,
                                    const struct delivery_command *command);

/* It has accepted that event as a probe, which leaves the batch. */
void refusals_take_probe(struct txn *txn, struct webhook *webhook, uint64_t sequence);

/* The events up to `reached` have left the batch, as delivered or as skipped. */
void refusals_move_on(struct txn *txn, struct webhook *webhook, uint64_t reached, bool skipped);
