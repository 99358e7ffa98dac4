/* A route declares who may call a handler and with what, so that no handler has to check it. The HTTP core
 * enforces the row before the handler runs. An admin route concerns every subscriber, so it refuses a token
 * that is bound to one. */
#pragma once

#include "server/http/request.h"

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
    /* The query's, separated by spaces. Others get a 400, as does a repeated one unless it is listed as
     * name[]. */
    const char *arguments;
    enum body_kind body;
    bool public;     /* callback-listen serves it too */
    bool quick;      /* the handler may run on the event loop; all others run on the pool */
    bool local;      /* it is about this node, so in a cluster it does not wait for the node to catch up */
    bool any_origin; /* pages in a browser may read it, whatever cors-origin says */

    /* Optional. Runs on the event loop before a large or chunked body is read, and sets `error` to refuse it.
     * In a cluster it runs for every request, and one that it accepts does not wait for the node to catch up.
     */
    request_handler *admit;
};
