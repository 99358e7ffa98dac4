/* A feed's `why`: plain sentences on how it is followed, when it is next polled and for what reason, what
 * last went wrong, and what to do about it. Pure. */
#pragma once

#include "base/buffer.h"
#include "subscriber/lease.h"

struct why_facts {
    const struct feed *feed;
    const struct lease *lease; /* NULL if the feed has none */
    int64_t host_held_until;   /* the Retry-After of the feed's host; 0, or a time that may have passed */
    const struct policy *policy;
    int64_t now;
    bool for_end_user; /* the reader can change subscriptions, but no setting, domain or hub */
};

/* Adds one paragraph to `out`. It quotes what sites and hubs said, so it is untrusted text. */
void why_explain(struct buffer *out, const struct why_facts *facts);
