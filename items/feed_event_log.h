/* Feed events stand in the log among the items, so that one cursor covers both. They are few, and pass other
 * filters than items do, so they have indexes of their own and are in none of the items'. Any thread may
 * read. */
#pragma once

#include "catalog/feed_events.h"
#include "items/event_log.h"

bool feed_event_log_get(struct txn *txn, uint64_t sequence, struct feed_event *event);

/* The first one above `after` that this subscriber (a hash) may be shown, or with 0 anyone. 0 if there is
 * none. */
uint64_t feed_event_log_next(struct txn *txn, uint64_t subscriber, uint64_t after);

void feed_event_log_write_json(struct txn *txn, struct buffer *out, const struct event *event);

/* Inside a command. */
void feed_event_log_append(struct txn *txn, const struct feed_event *event);
/* Takes it out of the log. */
void feed_event_log_remove(struct txn *txn, uint64_t sequence);

/* For the schema. */
void feed_event_log_verify(struct verifier *verifier);
