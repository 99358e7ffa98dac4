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

/* How many webhooks and outputs are filtered by the subscriber, as all are that its tokens have made. */
uint64_t delivery_count_of_subscriber(struct txn *txn, const char *subscriber);
