/* A request that reads the log: what a page and a stream have in common. It lives in the request's arena, and
 * what goes wrong is left in the request's error. */
#pragma once

#include "delivery/delivery.h"
#include "delivery/watch.h"
#include "server/http/request.h"

struct reader {
    struct request *request;
    struct delivery *delivery;
    struct filter filter;
    struct item_query query;
    struct item_page page;
    bool from_oldest; /* it began at after=0, and has had no item yet, or only spared ones */
    bool asleep;
    struct sleeper sleeper;
};

/* Reads the filters and `fields` from the query's arguments. Items go to the request's `out`. */
void reader_open(struct reader *reader, struct request *request);

/* Sets where it reads from: the cursor that came as `name`, or with NULL the log's end. */
void reader_seek(struct reader *reader, struct txn *txn, const char *name, const char *cursor);

/* Adds to the page, unless the token has been revoked meanwhile. */
bool reader_read(struct reader *reader, struct txn *txn, enum query_effort effort);

/* At the log's end: has the request woken by the next event that passes. False if it must read again. */
bool reader_sleep(struct reader *reader);

/* Ends the sleep, if there is one, and moves past what it slept through. */
void reader_end_sleep(struct reader *reader);
