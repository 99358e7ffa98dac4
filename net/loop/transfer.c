#include "net/loop/transfer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "net/decode.h"

#include <openssl/x509_vfy.h>
#include <stdlib.h>

enum {
    MAX_HEADER_BYTES = 128 * 1024,
    MAX_ERROR_PAGE = 64 * 1024, /* enough to recognise a bot challenge */
    MAX_CACHED_NAMES = 256,
};

static int64_t status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static int64_t timeout_of(const struct transfer *transfer)
{
    return transfer->request->timeout ? transfer->request->timeout : transfer->setup->options.timeout;
}

static bool needs_whole_body(const struct transfer *transfer)
{
    return transfer->request->purpose == NET_POLL && status_of(transfer) / 100 == 2;
}

/* Sees each address that a name really resolves to, so no trick of DNS or spelling gets past it. */
static curl_socket_t open_socket(void *argument, curlsocktype type, struct curl_sockaddr *peer)
{
    (void)type;
    struct transfer *transfer = argument;
    struct address address;
    if (!address_from_socket(&peer->addr, &address))
        return CURL_SOCKET_BAD;
    if (transfer->pool->policy != ADDRESSES_ANY &&
        !address_guard(&transfer->setup->allowed[transfer->pool->policy], url_host(transfer->request->url),
                       &address, &transfer->refusal))
        return CURL_SOCKET_BAD;
    transfer->socket_opened = true;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

static int note_connection(void *transfer, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    ((struct transfer *)transfer)->connected = true;
    return CURL_PREREQFUNC_OK;
}

static size_t count_header(char *data, size_t one, size_t size, void *argument)
{
    (void)data, (void)one;
    struct transfer *transfer = argument;
    transfer->header_bytes += size;
    if (transfer->header_bytes <= MAX_HEADER_BYTES)
        return size;
    error_set(&transfer->reply->public.error, ERROR_FETCH_FAILED,
              "the reply's headers are larger than %d KiB", MAX_HEADER_BYTES / 1024);
    return CURL_WRITEFUNC_ERROR;
}

static size_t take_body(char *data, size_t one, size_t size, void *argument)
{
    (void)one;
    struct transfer *transfer = argument;
    bool whole = needs_whole_body(transfer);
    size_t most = whole ? transfer->request->max_size : LESSER(transfer->request->max_size, MAX_ERROR_PAGE);
    size_t room = most - transfer->reply->body.size;
    if (size > room && whole) {
        decode_refuse_size(&transfer->reply->public.error, most);
        return CURL_WRITEFUNC_ERROR;
    }
    curl_off_t announced = -1;
    curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    transfer->reply->body.announced_size = announced > 0 ? LESSER((size_t)announced, most) : 0;
    enum download_result result = download_add(
        &transfer->reply->body, (struct bytes){data, LESSER(size, room)}, &transfer->reply->public.error);
    if (result == DOWNLOAD_FAILED)
        return CURL_WRITEFUNC_ERROR;
    if (result == DOWNLOAD_MUST_WAIT) {
        transfer->paused_us = clock_steady_us();
        return CURL_WRITEFUNC_PAUSE;
    }
    transfer->truncated = size > room;
    return transfer->truncated ? CURL_WRITEFUNC_ERROR : size;
}

static int count_lookup(void *resolver, void *reserved, void *pool)
{
    (void)resolver, (void)reserved;
    ((struct connection_pool *)pool)->lookups++;
    return 0;
}

/* libcurl walks its whole DNS cache after every transfer, which among thousands of hosts costs more than the
 * transfer. So the cache is kept small: a transfer that accepts no cached name empties it when it ends. */
static void bound_dns_cache(CURL *easy, struct connection_pool *pool)
{
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, count_lookup);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, pool);
    if (pool->lookups >= MAX_CACHED_NAMES) {
        pool->lookups = 0;
        curl_easy_setopt(easy, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    }
}

static void set_route(CURL *easy, const struct egress_route *route)
{
    /* Both are always set, or the environment's proxy variables would decide what the guard gets to see. */
    curl_easy_setopt(easy, CURLOPT_PROXY, route->proxy ? route->proxy->url : "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    if (route->proxy && route->proxy->always_tunnels)
        curl_easy_setopt(easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    if (route->source_address) {
        /* Not as "host!ADDRESS": libcurl 8.14 ignores that form when it picks a connection to reuse. */
        curl_easy_setopt(easy, CURLOPT_INTERFACE, route->source_address);
        curl_easy_setopt(easy, CURLOPT_IPRESOLVE, route->ipv4 ? (long)CURL_IPRESOLVE_V4 : CURL_IPRESOLVE_V6);
    }
}

static void add_header(struct transfer *transfer, const char *header)
{
    transfer->headers = memory_require(curl_slist_append(transfer->headers, header));
}

/* libcurl's cookie engine decides which of the jar's cookies this URL gets. */
static void set_cookies(CURL *easy, const char *jar)
{
    curl_easy_setopt(easy, CURLOPT_COOKIEFILE, "");
    struct buffer line = {0};
    for (struct bytes rest = bytes_of(jar); rest.size; line.size = 0) {
        buffer_add(&line, bytes_cut(&rest, '\n'));
        curl_easy_setopt(easy, CURLOPT_COOKIELIST, buffer_string(&line));
    }
    buffer_free(&line);
}

static void set_request(struct transfer *transfer)
{
    const struct net_request *request = transfer->request;
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, transfer->setup->user_agent);
    for (size_t i = 0; i < request->header_count; i++) {
        struct bytes header = bytes_of(request->headers[i]), cookie = BYTES("Cookie: ");
        /* The caller's own cookies and the jar's must share one header. */
        if (!string_is_empty(request->cookies) && bytes_start_with_any_case(header, cookie))
            curl_easy_setopt(easy, CURLOPT_COOKIE, header.data + cookie.size);
        else
            add_header(transfer, header.data);
    }
    if (request->cookies)
        set_cookies(easy, request->cookies);
    if (request->digest)
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_DIGEST | CURLAUTH_BASIC);
    if (transfer->http1)
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    if (request->body.data) {
        add_header(transfer, "Expect:");
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.data);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    if (!string_is_empty(request->username) || !string_is_empty(request->password)) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, bytes_of(request->username).data);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, bytes_of(request->password).data);
    }
    if (request->purpose == NET_POLL) /* refuses by the Content-Length, before any of the body */
        curl_easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)request->max_size);
    if (bytes_start_with(bytes_of(request->url), BYTES("https:")))
        curl_easy_setopt(easy, CURLOPT_PIPEWAIT, 1L); /* one HTTP/2 connection rather than several */
}

static void set_callbacks(struct transfer *transfer)
{
    CURL *easy = transfer->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->message);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, note_connection);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, count_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
}

struct transfer *transfer_create(struct transfer_setup *setup, struct net_request *request,
                                 struct net_host *host)
{
    struct transfer *transfer = memory_zeroed(sizeof *transfer);
    transfer->setup = setup;
    transfer->request = request;
    transfer->host = host;
    transfer->route = egress_route_to(&setup->egress, request->egress, request->url);
    transfer->reply = reply_create(&setup->budgets);
    return transfer;
}

void transfer_start(struct transfer *transfer, struct sockets *sockets)
{
    struct transfer_setup *setup = transfer->setup;
    const struct egress_route *route = transfer->route;
    transfer->pool = &sockets->pools[route->proxy ? ADDRESSES_ANY : address_policy_of(transfer->request)];
    transfer->started_us = clock_steady_us();
    transfer->deadline_us = transfer->started_us + timeout_of(transfer) * 1000;

    CURL *easy = transfer->easy = memory_require(curl_easy_init());
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* giving up on a slow lookup must not stall the loop */
    curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    ca_store_apply(&setup->authorities, easy);
    bound_dns_cache(easy, transfer->pool);
    set_route(easy, route);
    set_request(transfer);
    set_callbacks(transfer);
    if (curl_multi_add_handle(transfer->pool->multi, easy) != CURLM_OK)
        transfer->deadline_us = transfer->started_us;
}

struct transfer *transfer_of(CURL *easy)
{
    char *transfer = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    return (struct transfer *)(void *)transfer;
}

CURLcode transfer_resume(struct transfer *transfer)
{
    if (!transfer->paused_us)
        return CURLE_OK;
    transfer->deadline_us += clock_steady_us() - transfer->paused_us;
    transfer->paused_us = 0;
    return curl_easy_pause(transfer->easy, CURLPAUSE_CONT);
}

static void add_cause(struct buffer *out, const struct transfer *transfer, CURLcode result)
{
    long system_error = 0, verification = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_SSL_VERIFYRESULT, &verification);
    curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &system_error);
    if (result == CURLE_OPERATION_TIMEDOUT) {
        buffer_add_string(out, "timed out after ");
        clock_format_duration(out, timeout_of(transfer));
    } else if (result == CURLE_COULDNT_CONNECT && system_error) {
        buffer_format(out, "cannot connect (%s)", strerror((int)system_error));
    } else if (result == CURLE_PEER_FAILED_VERIFICATION &&
               verification == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY) {
        buffer_add_string(out, "its certificate's issuer is unknown, most likely because an intermediate "
                               "certificate is missing: browsers make up for that, but the site must send "
                               "its full chain");
    } else {
        utf8_add_printable(out,
                           bytes_of(*transfer->message ? transfer->message : curl_easy_strerror(result)));
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        buffer_add_string(out, " (--ca-file adds a private authority)");
}

/* A server that overstates the length may also keep the connection open, so a timeout counts. */
static bool is_broken_connection(CURLcode result)
{
    return result == CURLE_PARTIAL_FILE || result == CURLE_RECV_ERROR || result == CURLE_OPERATION_TIMEDOUT ||
           result == CURLE_HTTP2_STREAM;
}

static void explain_failure(const struct transfer *transfer, CURLcode result, struct proxy_verdict verdict,
                            struct error *error)
{
    const struct proxy *proxy = transfer->route->proxy;
    const char *url = transfer->request->url;
    struct buffer cause = {0};
    add_cause(&cause, transfer, result);
    if (transfer->refusal.code && !transfer->socket_opened)
        *error = transfer->refusal;
    else if (verdict.fault)
        proxy_explain(proxy, verdict, url, buffer_string(&cause), error);
    else if (result == CURLE_FILESIZE_EXCEEDED)
        decode_refuse_size(error, transfer->request->max_size);
    else if (proxy && proxy_forwards(proxy, url)) /* either of the two may have broken off */
        error_set(error, ERROR_FETCH_FAILED, "the request to %.*s through %s failed: %s",
                  BYTES_FORMAT(url_authority(url)), proxy->name, buffer_string(&cause));
    else
        error_set(error, ERROR_FETCH_FAILED, "the request to %.*s failed: %s",
                  BYTES_FORMAT(url_authority(url)), buffer_string(&cause));
    buffer_free(&cause);
}

/* Whether all that was wanted had arrived before the error. For a POST that is the status: to call it a
 * failure would have the POST sent again. */
static bool is_harmless(const struct transfer *transfer, CURLcode result)
{
    if (result == CURLE_FILESIZE_EXCEEDED)
        return !needs_whole_body(transfer);
    return transfer->truncated || (transfer->request->body.data && status_of(transfer) >= 200 &&
                                   (transfer->http2_failed || is_broken_connection(result)));
}

void transfer_end(struct transfer *transfer, CURLcode result)
{
    const struct net_options *options = &transfer->setup->options;
    const struct net_request *request = transfer->request;
    struct net_reply *reply = &transfer->reply->public;
    transfer->http2_failed = result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM;
    if (is_harmless(transfer, result))
        result = CURLE_OK;
    struct proxy_verdict verdict = {0};
    if (transfer->route->proxy)
        verdict = proxy_judge(transfer->route->proxy, transfer->easy, request->url, result,
                              transfer->socket_opened && !transfer->connected);

    /* A proxy's own 403 or 404 must not pass for the site's word that a feed or a chat is gone. */
    transfer->reply->proxy_fault = verdict.fault;
    reply->status = verdict.fault ? 0 : status_of(transfer);
    reply->duration = request->first_duration + (clock_steady_us() - transfer->started_us) / 1000;
    reply->downgraded = request->downgraded;
    if (reply->status)
        reply_read_headers(transfer->reply, transfer->easy, options->retry_after_max);
    if (request->purpose == NET_POLL && reply->status == 429 && !reply->retry_at)
        reply->retry_at = clock_now() + LESSER(options->retry_after_default, options->retry_after_max);
    if ((result != CURLE_OK || verdict.fault) && !reply->error.code)
        explain_failure(transfer, result, verdict, &reply->error);
    if (!verdict.fault)
        download_complete(&transfer->reply->body, &reply->body, &reply->error);
    reply->broke_off = reply->status / 100 == 2 && reply->body.size && is_broken_connection(result);

    curl_multi_remove_handle(transfer->pool->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
}
