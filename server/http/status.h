/* What the HTTP server has counted, for the metrics. */
#pragma once

#include "server/http/request.h"

enum {
    STATUS_CLASSES = 6,
};

struct server_status {
    uint64_t connections, max_connections;
    uint64_t dropped;                 /* for being slow or idle */
    uint64_t replies[STATUS_CLASSES]; /* by the status's first digit */
    int64_t certificate_expires_at;   /* 0 without TLS */
};

/* Of the server that the request came to. */
struct server_status server_status(struct request *request);
