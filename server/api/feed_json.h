/* A feed as the API shows it. Its credentials are never part of that. */
#pragma once

#include "catalog/feed.h"
#include "server/http/request.h"

/* Adds it to the reply. */
void feed_json_write(struct request *request, const char *name, struct txn *txn, const struct feed *feed);

/* These leave the object open, for a reply that shows a feed with its subscriptions or the reverse. */
struct subscription;
void feed_json_open(struct request *request, const char *name, struct txn *txn, const struct feed *feed);
void subscription_json_open(struct buffer *out, const struct subscription *subscription);
