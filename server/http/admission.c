/* All that is decided from a request's line and headers: its route, who is asking, and whether they may. */
#include "server/http/core.h"

#include "base/url/url.h"
#include "base/utf8.h"
#include "catalog/totals.h"
#include "server/http/input.h"

struct route_match {
    const struct route *route;
    struct bytes parameter;
    bool path_is_known; /* if only for other methods */
};

static bool path_fits(const char *pattern, const char *path, struct bytes *parameter)
{
    *parameter = BYTES("");
    for (; *pattern != '{'; pattern++, path++)
        if (*pattern != *path || !*pattern)
            return *pattern == *path;
    const char *brace = strchr(pattern, '}');
    *parameter = (struct bytes){path, brace[-1] == '*' ? strlen(path) : strcspn(path, "/")};
    return parameter->size && strcmp(brace + 1, path + parameter->size) == 0;
}

static bool route_fits(const struct exchange *exchange, const struct route *route, const char *path,
                       struct bytes *parameter)
{
    return (route->public || !exchange->connection->public_only) && path_fits(route->path, path, parameter);
}

static struct route_match find_route(const struct exchange *exchange, const char *method, const char *path)
{
    struct route_match match = {0};
    const struct server *server = exchange->server;
    for (const struct route *route = server->routes;
         route < server->routes + server->route_count && !match.route; route++) {
        if (!route_fits(exchange, route, path, &match.parameter))
            continue;
        match.path_is_known = true;
        if (strcmp(route->method, method) == 0)
            match.route = route;
    }
    return match;
}

/* A proxy may keep the public URL's path or strip it. */
static struct route_match match_path(struct exchange *exchange, const char *method, const char *path)
{
    struct bytes prefix = exchange->server->prefix;
    bool prefixed = prefix.size && bytes_start_with(bytes_of(path), prefix) && path[prefix.size] == '/';
    exchange->request.path = prefixed ? path + prefix.size : path;
    struct route_match match = find_route(exchange, method, exchange->request.path);
    if (match.path_is_known || !prefixed)
        return match;
    match = find_route(exchange, method, path);
    if (match.path_is_known)
        exchange->request.path = path;
    return match;
}

static bool refuse_method(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const char *allowed = "";
    struct bytes parameter;
    const struct server *server = exchange->server;
    for (const struct route *route = server->routes; route < server->routes + server->route_count; route++)
        if (route_fits(exchange, route, request->path, &parameter))
            allowed = arena_format(&request->arena, "%s%s%s", allowed, *allowed ? ", " : "",
                                   string_equal(route->method, "GET") ? "GET, HEAD" : route->method);
    reply_header(request, "Allow", allowed);
    reply_refusal(request, 405, "method_not_allowed",
                  arena_format(&request->arena, "this path takes only %s", allowed));
    return false;
}

static bool find_stored_token(struct request *request, struct bytes secret, const struct digest *hash)
{
    struct txn *txn = store_read(request->app->store);
    struct token token;
    if (tokens_find(txn, hash, &token)) {
        request->access = (struct access){.scope = token.scope, .token = token.id, .hash = *hash};
        if (*token.subscriber)
            request->access.subscriber = arena_string(&request->arena, bytes_of(token.subscriber));
    } else if (request->app->cluster && cluster_knows_admin(txn, secret)) {
        request->access.scope = SCOPE_ADMIN;
    } else if (txn_is_sound(txn, &request->error)) {
        request_fail(request, ERROR_UNAUTHORIZED, "this token is not known here, or has been revoked");
    }
    txn_end(txn);
    return request->access.scope != SCOPE_NONE;
}

static bool authenticate(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    struct bytes header = bytes_of(request_header(request, "Authorization"));
    if (!bytes_start_with_any_case(header, BYTES("Bearer ")))
        return request_fail(
            request, ERROR_UNAUTHORIZED,
            "send the header \"Authorization: Bearer TOKEN\"; the admin token is TIDINGS_TOKEN, "
            "or the file admin.token in the data folder");

    struct bytes secret = bytes_trim(bytes_skip(header, strlen("Bearer ")));
    struct digest hash = crypto_sha256(secret);
    if (!crypto_equal((struct bytes){(const char *)&hash, sizeof hash},
                      (struct bytes){(const char *)&exchange->server->admin_hash, sizeof hash}))
        return find_stored_token(request, secret, &hash);
    request->access.scope = SCOPE_ADMIN;
    return true;
}

static bool authorize(struct request *request, const struct route *route)
{
    if (!scope_includes(request->access.scope, route->scope))
        return request_fail(request, ERROR_FORBIDDEN, "this needs a token with the scope %s; this one has %s",
                            scope_names[route->scope], scope_names[request->access.scope]);
    if ((route->scope == SCOPE_ADMIN || route->scope == SCOPE_METRICS) && request->access.subscriber)
        return request_fail(request, ERROR_FORBIDDEN,
                            "this concerns every subscriber, so it needs a token that is bound to none");
    return true;
}

static struct bytes decode(struct request *request, struct bytes text)
{
    if (!bytes_find(text, BYTES("%")))
        return arena_bytes(&request->arena, text);
    struct buffer decoded = {0};
    url_add_unescaped(&decoded, text);
    text = arena_bytes(&request->arena, buffer_bytes(&decoded));
    buffer_free(&decoded);
    return text;
}

static void check_argument(struct request *request, const char *known, struct bytes name)
{
    const char *names = "";
    for (struct bytes rest = bytes_of(known); rest.size;) {
        struct bytes repeatable = bytes_cut(&rest, ' ');
        if (!bytes_equal(bytes_cut(&repeatable, '['), name))
            continue;
        if (!repeatable.size && request_argument(request, name.data).data)
            request_fail(request, ERROR_INVALID, "the parameter \"%s\" is given more than once", name.data);
        return;
    }
    for (struct bytes rest = bytes_of(known); rest.size;) {
        struct bytes word = bytes_cut(&rest, ' ');
        word = bytes_cut(&word, '[');
        names = arena_format(&request->arena, "%s %.*s", names, BYTES_FORMAT(word));
    }
    request_fail(request, ERROR_INVALID, "unknown parameter \"%.100s\"; this route takes %s%s", name.data,
                 *names ? "only:" : "none", names);
}

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *raw_name,
                                     const char *value)
{
    (void)kind;
    struct exchange *exchange = context;
    struct request *request = &exchange->request;
    const struct route *route = exchange->route;
    struct bytes name = decode(request, bytes_of(raw_name));
    if (!name.size && string_is_empty(value))
        return MHD_YES;

    if (route->scope != SCOPE_NONE)
        check_argument(request, route->arguments, name);

    exchange->arguments = arena_extend(&request->arena, exchange->arguments, exchange->argument_count,
                                       sizeof *exchange->arguments);
    exchange->arguments[exchange->argument_count++] =
        (struct name_value){name.data, decode(request, bytes_of(value))};
    return request->error.code ? MHD_NO : MHD_YES;
}

static bool read_target(struct exchange *exchange, struct bytes raw_parameter)
{
    struct request *request = &exchange->request;
    struct bytes parameter = decode(request, raw_parameter);
    if (strlen(parameter.data) == parameter.size && utf8_valid_prefix(parameter) == parameter.size)
        request->parameter = parameter.data;
    else if (exchange->route->scope != SCOPE_NONE)
        return request_fail(request, ERROR_INVALID, "the path is not valid UTF-8 text");
    MHD_get_connection_values(exchange->connection->http, MHD_GET_ARGUMENT_KIND, take_argument, exchange);
    return !request->error.code;
}

/* A stranger learns nothing of the API, not even which paths exist. */
static bool needs_token(const struct exchange *exchange, const struct route *route)
{
    const char *path = exchange->request.path;
    if (route)
        return route->scope != SCOPE_NONE;
    return !exchange->connection->public_only &&
           (bytes_start_with(bytes_of(path), BYTES("/v1/")) || string_equal(path, "/v1") ||
            string_equal(path, "/metrics"));
}

/* A purge that comes after this moment stops what the request would write for that subscriber. */
static void note_purges(struct request *request)
{
    struct txn *txn = store_read(request->app->store);
    request->access.purges = txn_totals(txn)->purges;
    txn_end(txn);
}

bool admission_check(struct exchange *exchange, const char *method, const char *path)
{
    struct request *request = &exchange->request;
    exchange->head = string_equal(method, "HEAD");
    const char *asked_about = cors_preflight_method(request, method);
    method = asked_about ? asked_about : method;
    struct route_match match = match_path(exchange, string_equal(method, "HEAD") ? "GET" : method, path);
    exchange->route = match.route;
    if (asked_about) {
        cors_answer_preflight(exchange);
        return false;
    }
    if (needs_token(exchange, match.route) && !authenticate(exchange))
        return false;
    if (!match.path_is_known)
        return request_fail(request, ERROR_NOT_FOUND, "there is no such route");
    if (!match.route)
        return refuse_method(exchange);
    if (scope_includes(match.route->scope, SCOPE_WRITE))
        note_purges(request);
    return authorize(request, match.route) && read_target(exchange, match.parameter);
}

void admission_check_again(struct request *request)
{
    if (!request->access.token || request->error.code)
        return;
    struct txn *txn = store_read(request->app->store);
    struct token token;
    if (!tokens_find(txn, &request->access.hash, &token) && txn_is_sound(txn, &request->error))
        request_fail(request, ERROR_UNAUTHORIZED, "this token has been revoked");
    txn_end(txn);
}

bool admission_needs_catch_up(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct route *route = exchange->route;
    if (!request->app->cluster || exchange->answered)
        return false;
    if (request->error.code)
        return request->error.code == ERROR_UNAUTHORIZED && request_header(request, "Authorization");
    if (!route->admit)
        return !route->local;
    route->admit(request);
    return request->error.code;
}
