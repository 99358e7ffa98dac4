/* Most readers want the same few events, the newest, and copying an event's JSON costs far less than
 * decompressing it again. This keeps the JSON that was asked for twice lately, in bounded memory, so a reader
 * that goes through the whole log neither pays for it nor empties it. Any thread may call. */
#pragma once

#include "items/event_log.h"
#include "items/fields.h"

struct item_cache *item_cache_new(size_t size);
void item_cache_free(struct item_cache *cache);

/* Does what event_log_write_json() does for the fields that are served by default. */
bool item_cache_write(struct item_cache *cache, struct txn *txn, struct buffer *out,
                      const struct event *event, const struct item *item);

/* Does what item_fields_load() does, if the cache has the event with all its fields. Else false. */
bool item_cache_load(struct item_cache *cache, struct item_fields *fields, struct txn *txn,
                     const struct event *event, const struct item *item);
