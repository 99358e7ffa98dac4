#include "net/loop/proxy.h"

#include "base/memory.h"
#include "base/url/url.h"

static bool has_proxy_scheme(struct bytes scheme)
{
    static const char *const schemes[] = {"http", "https", "socks4", "socks4a", "socks5", "socks5h"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (bytes_equal_any_case(scheme, bytes_of(schemes[i])))
            return true;
    return false;
}

/* libcurl quotes a proxy's URL in its error if it cannot read it, password and all. */
static bool curl_can_read(const char *url)
{
    CURLU *parsed = memory_require(curl_url());
    bool readable = curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return readable;
}

const struct proxy *proxy_parse(struct arena *arena, const char *name, struct bytes url)
{
    struct proxy *proxy = ARENA_NEW(arena, struct proxy, 1);
    *proxy = (struct proxy){.name = name, .url = arena_string(arena, url)};
    struct url_parts parts = url_split(bytes_of(proxy->url));
    /* An @ after the host's start means that a password with / or # in it is being read as the host. */
    if (!has_proxy_scheme(parts.scheme) || !parts.host.size || strchr(parts.host.data, '@') ||
        !curl_can_read(proxy->url) ||
        !url_canonical_host(arena, parts.host, &proxy->host, &(struct error){0}))
        return NULL;
    bool ipv6 = strchr(proxy->host, ':');
    proxy->authority = arena_format(arena, "%s%s%s%s%.*s", ipv6 ? "[" : "", proxy->host, ipv6 ? "]" : "",
                                    parts.port.size ? ":" : "", BYTES_FORMAT(parts.port));
    proxy->tls = bytes_equal_any_case(parts.scheme, BYTES("https"));
    proxy->socks = bytes_start_with_any_case(parts.scheme, BYTES("socks"));
    proxy->always_tunnels = proxy->socks;
    return proxy;
}

bool proxy_forwards(const struct proxy *proxy, const char *url)
{
    return !proxy->always_tunnels && bytes_start_with(bytes_of(url), BYTES("http:"));
}

/* Whether a forwarded request's error page was written by a proxy. A 429 counts as the site's in any case, so
 * that its Retry-After is obeyed. */
static bool is_proxys_page(CURL *easy, long status)
{
    static const struct {
        const char *header, *text;
    } marks[] = {
        {"Proxy-Status", "error="}, /* RFC 9209 */
        {"X-Squid-Error", "ERR_"},
        {"Server", "tinyproxy"},
    };
    if (status < 400 || status == 429)
        return false;
    struct curl_header *found;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (curl_easy_header(easy, marks[i].header, 0, CURLH_HEADER, -1, &found) == CURLHE_OK &&
            strstr(found->value, marks[i].text))
            return true;
    return status == 407;
}

static struct proxy_verdict judge_status(long status)
{
    if (status == 401 || status == 407)
        return (struct proxy_verdict){PROXY_UNAUTHORIZED, status};
    return (struct proxy_verdict){status >= 500 ? PROXY_CANNOT_REACH : PROXY_FORBIDS, status};
}

static enum proxy_fault judge_socks_error(CURL *easy)
{
    long code = CURLPX_OK;
    curl_easy_getinfo(easy, CURLINFO_PROXY_ERROR, &code);
    switch (code) {
    case CURLPX_NO_AUTH:
    case CURLPX_USER_REJECTED:
        return PROXY_UNAUTHORIZED;
    case CURLPX_REPLY_NOT_ALLOWED:
        return PROXY_FORBIDS;
    case CURLPX_REPLY_CONNECTION_REFUSED:
    case CURLPX_REPLY_GENERAL_SERVER_FAILURE:
    case CURLPX_REPLY_HOST_UNREACHABLE:
    case CURLPX_REPLY_NETWORK_UNREACHABLE:
    case CURLPX_REPLY_TTL_EXPIRED:
    case CURLPX_REQUEST_FAILED:
    case CURLPX_RESOLVE_HOST:
        return PROXY_CANNOT_REACH;
    default:
        return PROXY_UNUSABLE;
    }
}

struct proxy_verdict proxy_judge(const struct proxy *proxy, CURL *easy, const char *url, CURLcode result,
                                 bool connecting)
{
    long status = 0, tunnel_status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (tunnel_status == 400 || tunnel_status == 405 || tunnel_status == 501) /* it knows no CONNECT */
        return (struct proxy_verdict){PROXY_UNUSABLE, tunnel_status};
    if (tunnel_status >= 300)
        return judge_status(tunnel_status);
    if (proxy_forwards(proxy, url) && is_proxys_page(easy, status))
        return judge_status(status);
    if (result == CURLE_PROXY)
        return (struct proxy_verdict){.fault = judge_socks_error(easy)};

    /* An HTTP proxy's part is done once it has opened the tunnel. A SOCKS proxy leaves no such trace. */
    bool unusable = result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_COULDNT_CONNECT ||
                    (result != CURLE_OK && connecting && !proxy->socks && !tunnel_status);
    return (struct proxy_verdict){.fault = unusable ? PROXY_UNUSABLE : PROXY_SOUND};
}

void proxy_explain(const struct proxy *proxy, struct proxy_verdict verdict, const char *url,
                   const char *cause, struct error *error)
{
    static const char *const phrases[] = {
        [PROXY_UNUSABLE] = "failed before a request could be sent to",
        [PROXY_UNAUTHORIZED] = "wants another user and password in its URL, so nothing was sent to",
        [PROXY_FORBIDS] = "does not allow requests to",
        [PROXY_CANNOT_REACH] = "could not reach",
    };
    if (verdict.status)
        error_set(error, ERROR_FETCH_FAILED, "%s %s %.*s: the proxy answered HTTP %ld", proxy->name,
                  phrases[verdict.fault], BYTES_FORMAT(url_authority(url)), verdict.status);
    else
        error_set(error, ERROR_FETCH_FAILED, "%s %s %.*s: %s", proxy->name, phrases[verdict.fault],
                  BYTES_FORMAT(url_authority(url)), cause);
}
