/* CORS: which pages in a browser may read the replies. Tokens travel in a header and never in a cookie, so no
 * reply allows credentials, and a page can do only what its own token may. */
#include "server/http/core.h"

#define METHODS "GET, HEAD, POST, PUT, PATCH, DELETE"
#define EXPOSED_HEADERS "Allow, Content-Disposition, ETag, Link, Location, Retry-After, WWW-Authenticate"
#define PREFLIGHT_SECONDS "7200" /* the most that Chromium keeps one */

/* The value of Access-Control-Allow-Origin, or NULL if the request's origin is not allowed. */
static const char *allowed_origin(struct exchange *exchange)
{
    if (exchange->route && exchange->route->any_origin)
        return "*";
    struct request *request = &exchange->request;
    for (struct bytes rest = bytes_of(request->options->cors_origins); rest.size;) {
        struct bytes allowed = bytes_cut(&rest, ',');
        if (bytes_equal(allowed, BYTES("*")))
            return "*";
        const char *origin = request_header(request, "Origin");
        if (bytes_equal_any_case(allowed, bytes_of(origin)))
            return origin;
    }
    return NULL;
}

const char *cors_preflight_method(struct request *request, const char *method)
{
    bool may_be_preflight = string_equal(method, "OPTIONS") && request_header(request, "Origin");
    return may_be_preflight ? request_header(request, "Access-Control-Request-Method") : NULL;
}

/* The answer is the same whether or not the path exists, since a preflight carries no token. */
void cors_answer_preflight(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    if (!allowed_origin(exchange)) {
        request_fail(
            request, ERROR_FORBIDDEN,
            "pages of this origin may not call the API; the setting cors-origin names those that may");
        return;
    }
    const char *headers = request_header(request, "Access-Control-Request-Headers");
    if (!string_is_empty(headers))
        reply_header(request, "Access-Control-Allow-Headers", headers);
    reply_header(request, "Access-Control-Allow-Methods", METHODS);
    reply_header(request, "Access-Control-Max-Age", PREFLIGHT_SECONDS);
    reply_empty(request, 204);
}

void cors_add_headers(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const char *origin = allowed_origin(exchange);
    if (origin) {
        reply_header(request, "Access-Control-Allow-Origin", origin);
        reply_header(request, "Access-Control-Expose-Headers", EXPOSED_HEADERS);
    }
    if (!string_is_empty(request->options->cors_origins) && !string_equal(origin, "*"))
        reply_header(request, "Vary", "Origin");
}
