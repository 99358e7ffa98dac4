/* The one table of routes. What a row says is enforced before its handler runs.
 * An admin route concerns every subscriber, so it refuses a token that is bound to one. */
#pragma once

#include "server/request.h"

enum body_kind {
    BODY_JSON, /* max_body */
    BODY_OPML, /* max_opml */
    BODY_PUSH, /* max_push; past it the handler runs all the same, with `oversized` set */
};

struct route {
    const char *method;
    const char *path; /* with at most one {parameter}, which stands for one segment; {a*} for all the rest */
    enum scope scope; /* SCOPE_NONE: no token is asked for, and any arguments are let through */
    request_handler *handle;
    const char *arguments; /* the query's, separated by spaces; others, and repeated ones, get a 400 */
    enum body_kind body;
    bool public; /* callback-listen serves it too */
    bool quick;  /* the handler may run on the event loop; all others run on the pool */
    bool local;  /* it is about this node, so in a cluster it does not wait for the node to catch up */

    /* Optional, on the event loop, before a large or chunked body is read. To refuse, it sets `error`. In a
     * cluster it sees every request, and one that it lets in need not wait for the node to catch up. */
    request_handler *admit;
};

extern const struct route routes[];
extern const size_t route_count;
