/* The JSON of events that were served lately. Most readers want the same few, the newest, and copying one
 * costs far less than decompressing it. Its memory is bounded. Any thread may call. */
#pragma once

#include "items/event_log.h"

struct item_cache *item_cache_new(size_t size);
void item_cache_free(struct item_cache *cache);

/* As event_log_write_json(). */
void item_cache_write(struct item_cache *cache, struct txn *txn, struct buffer *out,
                      const struct event *event, const struct item *item);
