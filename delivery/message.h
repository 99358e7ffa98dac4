/* Endpoints must be able to tell that a delivery is genuine and whether it is a repeat, so it follows the
 * Standard Webhooks specification. Any thread may call. */
#pragma once

#include "delivery/webhooks.h"
#include "net/client.h"

/* A body is these two with its items between them. `reached` is the position that it brings the webhook to.
 */
void message_begin(struct buffer *body, int64_t now);
void message_end(struct buffer *body, struct txn *txn, const struct webhook *webhook, uint64_t reached);

/* One signed attempt at the webhook's batch. All that it points to is in `arena`. */
struct net_request message_request(struct arena *arena, const struct webhook *webhook, struct bytes body,
                                   int64_t now);

void message_put_secret(struct buffer *out, const struct webhook *webhook);
void message_put_gap(struct buffer *out, const struct webhook_gap *gap);
