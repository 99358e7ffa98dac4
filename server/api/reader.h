/* A request that is a consumer of the log: what a page and a stream have in common. It lives in the request's
 * arena, and what goes wrong is left in the request's error. */
#pragma once

#include "delivery/consumer.h"
#include "server/http/request.h"

struct reader {
    struct request *request;
    struct consumer consumer;
};

/* Reads the filters and `fields` from the query's arguments. Items go to the request's `out`. */
void reader_open(struct reader *reader, struct request *request, const struct consumer_type *type);

/* As consumer_seek(), for the cursor that came as `name`. */
void reader_seek(struct reader *reader, struct txn *txn, const char *name, const char *cursor);

/* As consumer_read(), unless the token has been revoked meanwhile. */
bool reader_read(struct reader *reader, struct txn *txn);

/* For a reader's consumer_type. */
struct reader *reader_of(struct consumer *consumer);
bool reader_is_wanted(struct consumer *consumer, struct txn *txn);
void reader_wake(struct consumer *consumer);
