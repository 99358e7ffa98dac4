/* A feed as the API shows it. Its credentials are never part of that. */
#pragma once

#include "catalog/feed.h"
#include "server/http/request.h"

/* Adds it to the reply. */
void feed_json_write(struct request *request, const char *name, struct txn *txn, const struct feed *feed);
