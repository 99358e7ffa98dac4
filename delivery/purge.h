/* What is revoked or erased must not live on in a webhook, an output or a batch that waits to be sent. These
 * are called inside the command that revokes or erases it. */
#pragma once

#include "storage/store.h"

/* Removes the webhooks and outputs that the token made. */
void delivery_purge_token(struct txn *txn, uint64_t token);

/* Takes the feed's events out of every batch, also those that the log has already lost to retention. */
void delivery_purge_feed(struct txn *txn, uint64_t feed);

/* Removes the webhooks and outputs that are filtered by the subscriber, and takes the events that name it out
 * of every batch. */
void delivery_purge_subscriber(struct txn *txn, const char *subscriber);

/* Whether the subscriber's quota allows one more webhook or output to be filtered by it, as all are that its
 * tokens make. Fails with ERROR_LIMIT_REACHED. */
bool delivery_has_room(struct txn *txn, const char *name, struct error *error);
