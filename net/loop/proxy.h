/* A request through a proxy can fail at the proxy or at the site, and the cure differs. This reads a proxy's
 * URL, and tells from a libcurl handle whether the proxy was at fault. Any thread may call. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <curl/curl.h>

#define PROXY_URL_FORM                                                                                       \
    "a URL such as http://HOST:PORT or socks5h://HOST:PORT, with any user and password percent-encoded"

struct proxy {
    const char *name; /* for errors: the setting that gave it */
    const char *url;  /* never shown, since it may hold a password */
    const char *host, *authority;
    bool tls, socks;
    bool always_tunnels; /* also for plain http */
};

/* NULL if the URL is not a proxy's. */
const struct proxy *proxy_parse(struct arena *arena, const char *name, struct bytes url);

/* Whether the proxy reads the request for `url` and passes it on, rather than opening a tunnel. */
bool proxy_forwards(const struct proxy *proxy, const char *url);

enum proxy_fault {
    PROXY_SOUND,
    PROXY_UNUSABLE,     /* it cannot be reached, or does not answer as a proxy */
    PROXY_UNAUTHORIZED, /* it wants other credentials */
    PROXY_FORBIDS,      /* its rules do not allow the site */
    PROXY_CANNOT_REACH, /* it tried the site in vain */
};

struct proxy_verdict {
    enum proxy_fault fault;
    long status; /* that the proxy itself answered with, or 0 */
};

/* Judges an ended transfer. `connecting` means that it ended on a new connection that was not ready yet. */
struct proxy_verdict proxy_judge(const struct proxy *proxy, CURL *easy, const char *url, CURLcode result,
                                 bool connecting);

/* Sets ERROR_FETCH_FAILED for a fault. `cause` is libcurl's, and is used where the proxy gave no status. */
void proxy_explain(const struct proxy *proxy, struct proxy_verdict verdict, const char *url,
                   const char *cause, struct error *error);
