#include "net/loop/reply.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_COOKIE_JAR = 16 * 1024,
};

static const struct {
    const char *name;
    size_t offset;
    bool is_list;
} kept_headers[] = {
    {"Location", offsetof(struct net_reply, location), false},
    {"Content-Type", offsetof(struct net_reply, content_type), false},
    {"Content-Encoding", offsetof(struct net_reply, content_encoding), false},
    {"ETag", offsetof(struct net_reply, etag), false},
    {"Last-Modified", offsetof(struct net_reply, last_modified), false},
    {"Link", offsetof(struct net_reply, link), true},
    {"Cache-Control", offsetof(struct net_reply, cache_control), true},
    {"CF-Mitigated", offsetof(struct net_reply, cf_mitigated), false},
    {"WWW-Authenticate", offsetof(struct net_reply, www_authenticate), true},
    {"X-RateLimit-Remaining", offsetof(struct net_reply, rate_limit_remaining), false},
    {"X-RateLimit-Reset-After", offsetof(struct net_reply, rate_limit_reset_after), false},
    {"X-RateLimit-Global", offsetof(struct net_reply, rate_limit_global), false},
};

static const char **header_field(struct net_reply *reply, size_t index)
{
    return (const char **)(void *)((char *)reply + kept_headers[index].offset);
}

struct net_reply net_reply_without_headers(int64_t status, struct bytes body)
{
    struct net_reply reply = {.status = status, .body = body, .expires_in = -1, .cookies = ""};
    for (size_t i = 0; i < COUNT_OF(kept_headers); i++)
        *header_field(&reply, i) = "";
    return reply;
}

struct reply *reply_create(struct download_budgets *budgets)
{
    struct reply *reply = memory_zeroed(sizeof *reply);
    reply->body.budgets = budgets;
    reply->public = net_reply_without_headers(0, BYTES(""));
    return reply;
}

void net_reply_free(struct net_reply *reply)
{
    if (!reply)
        return;
    struct reply *whole = CONTAINER_OF(reply, struct reply, public);
    download_free(&whole->body);
    arena_free(&whole->arena);
    free(whole);
}

static bool has_control_character(const char *text)
{
    for (; *text; text++)
        if (((unsigned char)*text < ' ' && *text != '\t') || *text == 0x7f)
            return true;
    return false;
}

static const char *read_header(struct arena *arena, CURL *easy, const char *name, bool is_list)
{
    struct buffer joined = {0};
    struct curl_header *header;
    for (size_t i = 0; curl_easy_header(easy, name, i, CURLH_HEADER, -1, &header) == CURLHE_OK; i++) {
        if (!has_control_character(header->value))
            buffer_format(&joined, "%s%s", joined.size ? ", " : "", header->value);
        if (!is_list)
            break;
    }
    const char *value = joined.size ? arena_string(arena, buffer_bytes(&joined)) : "";
    buffer_free(&joined);
    return value;
}

/* The wait that a Retry-After asks for, up to `most`; -1 if it names none. */
static int64_t wait_asked(const char *value, int64_t now, int64_t most)
{
    if (*value && !value[strspn(value, "0123456789")]) {
        uint64_t seconds;
        bool within = bytes_to_number(bytes_of(value), &seconds) && seconds <= (uint64_t)(most / SECOND);
        return within ? (int64_t)seconds * SECOND : most;
    }
    time_t date = *value ? curl_getdate(value, NULL) : -1;
    if (date < 0)
        return -1;
    return date > (now + most) / SECOND ? most : GREATER(date * SECOND - now, 0);
}

/* An Expires that is no date, such as "0", means the past (RFC 9111). */
static int64_t time_to_expiry(struct arena *arena, CURL *easy)
{
    const char *expires = read_header(arena, easy, "Expires", false);
    if (!*expires)
        return -1;
    time_t date = curl_getdate(read_header(arena, easy, "Date", false), NULL);
    return GREATER(curl_getdate(expires, NULL) * SECOND - (date < 0 ? clock_now() : date * SECOND), 0);
}

/* libcurl lists each cookie as a line, in the form that it also reads. */
static const char *read_cookies(struct arena *arena, CURL *easy)
{
    struct curl_slist *cookies = NULL;
    struct buffer jar = {0};
    curl_easy_getinfo(easy, CURLINFO_COOKIELIST, &cookies);
    for (const struct curl_slist *cookie = cookies; cookie; cookie = cookie->next)
        if (jar.size + strlen(cookie->data) < MAX_COOKIE_JAR)
            buffer_format(&jar, "%s\n", cookie->data);
    const char *lines = jar.size ? arena_string(arena, buffer_bytes(&jar)) : "";
    curl_slist_free_all(cookies);
    buffer_free(&jar);
    return lines;
}

void reply_read_headers(struct reply *reply, CURL *easy, int64_t longest_wait)
{
    for (size_t i = 0; i < COUNT_OF(kept_headers); i++)
        *header_field(&reply->public, i) =
            read_header(&reply->arena, easy, kept_headers[i].name, kept_headers[i].is_list);
    reply->public.expires_in = time_to_expiry(&reply->arena, easy);
    reply->public.cookies = read_cookies(&reply->arena, easy);
    if (reply->public.status < 400)
        return;

    int64_t now = clock_now();
    int64_t wait = wait_asked(read_header(&reply->arena, easy, "Retry-After", false), now, longest_wait);
    reply->public.retry_at = wait < 0 ? 0 : now + wait;
}

bool net_reply_is_redirect(const struct net_reply *reply)
{
    int64_t status = reply->status;
    return !reply->error.code && *reply->location &&
           ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

bool net_reply_redirect(const struct net_reply *reply, struct arena *arena, const char *url,
                        const char **target, struct error *error)
{
    struct buffer absolute = {0};
    struct url_address address;
    url_resolve(&absolute, bytes_of(url), bytes_of(reply->location));
    bool usable = url_canonical(arena, buffer_bytes(&absolute), &address, error);
    buffer_free(&absolute);
    if (!usable)
        return error_set(error, ERROR_FETCH_FAILED, "the redirect (HTTP %" PRId64 ") cannot be followed: %s",
                         reply->status, error->detail);
    *target = address.url;
    return true;
}
