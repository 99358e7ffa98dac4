/* A page of items is large and repeats itself, so it is compressed for a client that asks. The request's
 * owner calls, on any thread. */
#pragma once

#include "server/http/request.h"

/* As reply_from() with a 200, in gzip if Accept-Encoding allows it. A large body is compressed on the pool.
 */
void gzip_reply_from(struct request *request, struct txn *txn);
