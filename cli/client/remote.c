#include "cli/client/remote.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "cli/client/local_server.h"
#include "cli/client/reply.h"
#include "cli/common/admin_token.h"
#include "cli/common/terminal.h"
#include "cli/settings/settings.h"

#include <stdlib.h>

enum {
    CONNECT_TIMEOUT_S = 10,
    SILENCE_TIMEOUT_S = 300, /* a subscription waits for a fetch, which may wait for its host */
};

const struct flag remote_flags[] = {
    {"config", "FILE",
     "The config file of a server on this machine. It gives the address, the data folder and the "
     "certificate, in the place of the next three flags."},
    {"server", "URL", "The server. Default: TIDINGS_SERVER, or http://" DEFAULT_LISTEN "."},
    {"data", "DIR",
     "The data folder whose admin.token to use when TIDINGS_TOKEN is not set. Default: TIDINGS_DATA, "
     "or " DEFAULT_DATA "."},
    {"ca-file", "FILE", "Trust these authorities for the server's certificate."},
    {"json", NULL, "Print JSON, for scripts."},
    {0},
};

/* --config is a flag too, so what it says beats a variable. */
static const char *choose(const struct remote *remote, const char *flag, const char *configured,
                          const char *variable, const char *otherwise)
{
    const char *value = invocation_flag(remote->invocation, flag);
    if (string_is_empty(value))
        value = configured ? configured : getenv(variable);
    return string_is_empty(value) ? otherwise : value;
}

static bool find_server(struct remote *remote, const struct local_server *local)
{
    struct arena *arena = &remote->invocation->arena;
    struct error *error = &remote->invocation->error;
    const char *server = choose(remote, "server", local->url, "TIDINGS_SERVER", DEFAULT_LISTEN);
    if (server == local->url)
        remote->key_pin = local->key_pin;
    if (!strstr(server, "://"))
        server = arena_format(arena, "http://%s", server);
    struct url_address address;
    if (!url_canonical(arena, bytes_of(server), &address, error))
        return error_set(error, ERROR_INVALID, "--server: %s", error->detail);
    struct bytes url = bytes_of(address.url);
    remote->server = arena_string(arena, bytes_take(url, url.size - bytes_end_with(url, BYTES("/"))));
    return true;
}

static bool find_token(struct remote *remote, const struct local_server *local)
{
    struct error *error = &remote->invocation->error;
    const char *data = choose(remote, "data", local->data, "TIDINGS_DATA", DEFAULT_DATA);
    if (admin_token_find(&remote->invocation->arena, data, &remote->token, error))
        return true;
    return error_set(
        error, error->code,
        "%s; set TIDINGS_TOKEN, or name the server's folder with --data or its config file with --config",
        error->detail);
}

enum status remote_run(struct invocation *invocation, bool (*work)(struct remote *remote))
{
    struct remote remote = {.invocation = invocation, .json = invocation_flag(invocation, "json") != NULL};
    struct local_server local = {0};
    if (!string_is_empty(invocation_flag(invocation, "config")) && !local_server_find(&local, invocation))
        return STATUS_USAGE;
    if (!find_server(&remote, &local))
        return STATUS_USAGE;
    if (!find_token(&remote, &local))
        return STATUS_DENIED;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    remote.curl = memory_require(curl_easy_init());
    bool done = work(&remote);
    curl_easy_cleanup(remote.curl);
    curl_global_cleanup();
    return done ? STATUS_OK : remote.failure ? remote.failure : STATUS_FAILED;
}

bool remote_fail(struct remote *remote, const char *format, ...)
{
    struct buffer detail = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&detail, format, arguments);
    va_end(arguments);
    error_set(&remote->invocation->error, ERROR_INVALID, "%s", buffer_string(&detail));
    buffer_free(&detail);
    remote->failure = STATUS_FAILED;
    return false;
}

bool remote_misused(struct remote *remote, const char *detail)
{
    remote->failure = STATUS_USAGE;
    return error_set(&remote->invocation->error, ERROR_INVALID, "%s", detail);
}

void remote_forgive(struct remote *remote)
{
    remote->invocation->error.code = ERROR_NONE;
    remote->failure = STATUS_OK;
}

struct transfer {
    struct remote *remote;
    const struct remote_request *request;
    struct buffer *reply;
    bool declined; /* by the request's `receive` */
    char failure[CURL_ERROR_SIZE];
};

static long reply_status(const struct remote *remote)
{
    long status = 0;
    curl_easy_getinfo(remote->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_piece(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct remote_request *request = transfer->request;
    struct bytes piece = {data, size * count};
    if (request->receive && reply_status(transfer->remote) / 100 == 2)
        transfer->declined = !request->receive(request->context, piece, &transfer->remote->invocation->error);
    else
        buffer_add(transfer->reply, piece);
    return transfer->declined ? 0 : piece.size;
}

static void set_trust(const struct remote *remote)
{
    const char *ca_file = invocation_flag(remote->invocation, "ca-file");
    if (ca_file)
        curl_easy_setopt(remote->curl, CURLOPT_CAINFO, ca_file);
    if (remote->key_pin &&
        curl_easy_setopt(remote->curl, CURLOPT_PINNEDPUBLICKEY, remote->key_pin) == CURLE_OK) {
        curl_easy_setopt(remote->curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(remote->curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static CURLcode perform(struct transfer *transfer)
{
    struct remote *remote = transfer->remote;
    const struct remote_request *request = transfer->request;
    CURL *curl = remote->curl;
    struct arena arena = {0};
    struct curl_slist *headers =
        curl_slist_append(NULL, arena_format(&arena, "Authorization: Bearer %s", remote->token));
    curl_easy_setopt(curl, CURLOPT_URL, arena_format(&arena, "%s%s", remote->server, request->target));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->content_type) {
        headers = curl_slist_append(headers, arena_format(&arena, "Content-Type: %s", request->content_type));
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
    }
    if (request->header)
        headers = curl_slist_append(headers, request->header);
    set_trust(remote);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tidings/" TIDINGS_VERSION);
    curl_easy_setopt(curl, CURLOPT_PROXY, ""); /* or $http_proxy would be shown the token */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_piece);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    arena_free(&arena);
    return result;
}

static void explain_refusal(struct remote *remote, long status, struct bytes body)
{
    json_t *problem = json_loadb(body.data, body.size, 0, NULL);
    if (*reply_text(problem, "detail"))
        remote_fail(remote, "%s (%s)", reply_text(problem, "detail"), reply_text(problem, "code"));
    else
        remote_fail(remote, "%s answered with status %ld", remote->server, status);
    json_decref(problem);
    if (status == 401 || status == 403)
        remote->failure = STATUS_DENIED;
    if (status >= 502 && status <= 504)
        remote->failure = STATUS_UNREACHABLE;
}

static const char *advice_for(CURLcode result)
{
    switch (result) {
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_PEER_FAILED_VERIFICATION:
        return "; if it is on this machine and has TLS on, give its config file with --config";
    case CURLE_SSL_PINNEDPUBKEYNOTMATCH:
        return "; it does not have the certificate in tls-cert, so reload it if that was renewed";
    default:
        return "";
    }
}

bool remote_send(struct remote *remote, const struct remote_request *request, struct buffer *reply)
{
    struct transfer transfer = {.remote = remote, .request = request, .reply = reply};
    CURLcode result = perform(&transfer);
    long status = remote->status = reply_status(remote);
    curl_easy_reset(remote->curl); /* keeps the connection */
    if (transfer.declined) {
        remote->failure = STATUS_FAILED;
    } else if (result != CURLE_OK) {
        remote_fail(remote, "%s the server at %s: %s%s", status ? "lost" : "cannot reach", remote->server,
                    *transfer.failure ? transfer.failure : curl_easy_strerror(result),
                    status ? "" : advice_for(result));
        remote->failure = STATUS_UNREACHABLE;
    } else if (status / 100 != 2) {
        explain_refusal(remote, status, buffer_bytes(reply));
    } else {
        return true;
    }
    return false;
}

json_t *remote_call(struct remote *remote, const struct remote_request *request)
{
    struct buffer body = {0};
    json_t *reply = NULL;
    if (remote_send(remote, request, &body)) {
        reply = body.size ? json_loadb(body.data, body.size, JSON_ALLOW_NUL, NULL) : json_null();
        if (!reply)
            remote_fail(remote, "%s did not answer with JSON; is it a tidings server?", remote->server);
    }
    buffer_free(&body);
    return reply;
}

json_t *remote_call_with(struct remote *remote, const char *method, const char *target, const json_t *body)
{
    struct buffer text = {0};
    reply_write(&text, body);
    json_t *reply = remote_call(
        remote, &(struct remote_request){method, target, "application/json", .body = buffer_bytes(&text)});
    buffer_free(&text);
    return reply;
}

json_t *remote_get(struct remote *remote, const char *target)
{
    return remote_call(remote, &(struct remote_request){.target = target});
}

bool remote_each(struct remote *remote, const char *target, const char *name,
                 void (*visit)(void *context, json_t *element), void *context)
{
    const char *first = remote_query(remote, target, "limit", "1000");
    for (const char *page = first; page;) {
        json_t *reply = remote_get(remote, page);
        if (!reply)
            return false;
        json_t *list = json_object_get(reply, name);
        for (size_t i = 0; i < json_array_size(list); i++)
            visit(context, json_array_get(list, i));
        const char *next = reply_text(reply, "next");
        page = *next ? remote_query(remote, first, "after", next) : NULL;
        json_decref(reply);
    }
    return true;
}

static void append(void *array, json_t *element)
{
    json_array_append(array, element);
}

bool remote_collect(struct remote *remote, const char *target, const char *name, json_t *array)
{
    return remote_each(remote, target, name, append, array);
}

static const char *with_escaped(struct remote *remote, struct buffer *start, const char *value)
{
    url_add_escaped(start, bytes_of(value));
    const char *target = arena_string(&remote->invocation->arena, buffer_bytes(start));
    buffer_free(start);
    return target;
}

const char *remote_query(struct remote *remote, const char *target, const char *name, const char *value)
{
    if (!value)
        return target;
    struct buffer start = {0};
    buffer_format(&start, "%s%c%s=", target, strchr(target, '?') ? '&' : '?', name);
    return with_escaped(remote, &start, value);
}

const char *remote_record(struct remote *remote, const char *collection, const char *id)
{
    struct buffer start = {0};
    buffer_format(&start, "%s/", collection);
    return with_escaped(remote, &start, id);
}

/* An operand as a message may show it: a URL loses its password. */
static const char *shown(struct invocation *invocation, const char *operand)
{
    const char *at = strrchr(operand, '@');
    struct url_address address;
    struct error ignored;
    if (!at)
        return operand;
    return url_canonical(&invocation->arena, bytes_of(operand), &address, &ignored) ? address.url : at + 1;
}

bool remote_each_operand(struct remote *remote, bool (*work)(struct remote *remote, const char *operand))
{
    struct invocation *invocation = remote->invocation;
    bool all_done = true;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (work(remote, invocation->operands[i]))
            continue;
        if (remote->failure != STATUS_FAILED)
            return false;
        terminal_line(stderr, "tidings: %s: %s", shown(invocation, invocation->operands[i]),
                      invocation->error.detail);
        invocation->error.code = ERROR_NONE;
        all_done = false;
    }
    return all_done;
}
