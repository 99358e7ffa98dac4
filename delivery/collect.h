/* Which events make a webhook's next batch: those that pass its filter, up to the limits of a batch, and for
 * a digest only those that came before the last digest fell due. Any thread may call. */
#pragma once

#include "delivery/batch.h"
#include "delivery/delivery.h"
#include "delivery/webhooks.h"

struct collection {
    struct batch_list list; /* in the snapshot's arena */
    uint64_t reached;       /* the last event that was dealt with */
    bool at_end;            /* of the log */
    int64_t held_until;     /* not 0: the next event belongs to the digest that is due then */
};

/* Reads on from `position`. Fails as items_query() does. */
struct collection collect_events(const struct delivery *delivery, struct txn *txn,
                                 const struct webhook *webhook, const struct filter *filter,
                                 uint64_t position, struct error *error);
