/* One document should be fetched once, whichever of its addresses a subscription names or a redirect reaches.
 * This finds the stored feed for an address: the one that has it as its URL, or one that has moved there.
 * Any thread may call. */
#pragma once

#include "catalog/feed.h"
#include "storage/store.h"

/* For whom a feed is sought. */
struct feed_seeker {
    uint64_t subscriber; /* a hash, or 0 */
    const struct credentials
        *credentials; /* NULL for a public feed. A private one must be the subscriber's */
    uint64_t except;  /* a feed that must not be found, or 0 */
};

bool addresses_find_feed(struct txn *txn, const char *url, const struct feed_seeker *seeker,
                         struct feed *feed);
