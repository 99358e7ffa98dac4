/* A feed as the API shows it. Its credentials are never part of that. */
#pragma once

#include "base/buffer.h"
#include "catalog/feed.h"
#include "storage/store.h"

void feed_json_write(struct buffer *out, const char *name, struct txn *txn, const struct feed *feed);
