/* Which events make a webhook's next batch: those that pass its filter, up to the limits of a batch, and for
 * a digest only those that came before the last digest fell due. A collection belongs to its consumer's
 * thread. */
#pragma once

#include "delivery/batch.h"
#include "delivery/consumer.h"
#include "delivery/webhooks.h"

/* A zeroed one is empty. */
struct collection {
    struct arena arena;
    struct batch_list list;
    struct covered_edits covered; /* the webhook's, once the list is its batch */
    int64_t held_until;           /* not 0: the next event belongs to the digest that is due then */

    const struct consumer *consumer;
    bool is_for_registration;
    int64_t next_digest;
    int64_t cutoff; /* events from then on wait for that digest */
    int64_t latest; /* but not those dated after this, by a wrong clock */
};

/* Sets the consumer, which has the webhook's filter, to read its next page from `position` into the
 * collection. */
void collection_begin(struct collection *collection, struct consumer *consumer, const struct webhook *webhook,
                      uint64_t position);

/* Leaves it empty. */
void collection_free(struct collection *collection);
