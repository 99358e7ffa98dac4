/* One document should be fetched once, whichever of its addresses a subscription names or a redirect reaches.
 * This finds the stored feed for an address: the one that has it as its URL, or one that has moved there.
 * Any thread may look one up. */
#pragma once

#include "catalog/feed.h"
#include "storage/jobs.h"

/* For whom a feed is sought. */
struct feed_seeker {
    uint64_t subscriber; /* a hash, or 0 */
    const struct credentials
        *credentials; /* NULL for a public feed. A private one must be the subscriber's */
    uint64_t except;  /* a feed that must not be found, or 0 */
};

bool addresses_find_feed(struct txn *txn, const char *url, const struct feed_seeker *seeker,
                         struct feed *feed);

/* Inside a command, before others join a public feed by the address that it has moved to. They must never get
 * what its old address serves. So it takes the new one as its URL, and the old one becomes a feed that has
 * merged into it, to which its present subscriptions would go back. This saves the feed. */
void addresses_adopt_move(struct txn *txn, struct feed *feed);

/* For the schema. */
extern const struct job_type rehome_job;
