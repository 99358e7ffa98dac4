/* Polls, hub requests and webhooks go to servers that strangers choose, which may be slow, hostile or easily
 * overloaded. So all go through one HTTP client, which applies the address guard, domain blocks and each
 * host's limits, and bounds the memory that bodies take. It follows no redirects: callers do, so that every
 * hop passes every check. It repeats a request in one case: by HTTP/1.1, after HTTP/2 has failed.
 *
 * Any thread may call. The files in net/loop/ do the work: the client's thread decides when each request
 * starts and calls its `done`, and further threads run the https transfers. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <sys/queue.h>

#define NET_PRODUCT "Tidings/" TIDINGS_VERSION

/* A body up to this size never waits for memory. */
#define NET_SMALL_BODY (128 * 1024)

struct net;

/* An admin's settings for a host, and any pause that the host has asked for. */
struct host_rule {
    char blocked_domain[256]; /* the domain that blocks it, or "" */
    uint64_t connections;     /* 0: `host_connections` applies */
    double rate;              /* 0: no limit; negative: `host_rate` applies */
    int64_t polls_held_until; /* the end of a stored Retry-After, or 0 */
};

/* Strings may be NULL, and must outlive the client. */
struct net_options {
    /* Overwrites the defaults in `rule` with what is known of `host`. It runs on the client's thread and must
     * not block. May be NULL. */
    void (*find_rule)(void *context, struct bytes host, struct host_rule *rule);
    void *context;

    const char *allow_net;        /* CIDRs, comma-separated */
    const char *hub_allow_net;    /* the same, for the requests that are `for_stranger` */
    const char *ca_file;          /* trusted besides the system's authorities */
    const char *source_addresses; /* comma-separated */
    const char *proxies;          /* URLs, comma-separated */
    const char *egress_proxy;     /* a URL */
    const char *no_proxy;         /* domains and CIDRs, comma-separated */
    const char *contact_url;
    uint64_t host_connections;
    double host_rate;     /* 0: no limit */
    uint64_t concurrency; /* the most polls in flight; as many requests to hubs may be besides */
    int64_t timeout;
    int64_t retry_after_default; /* the wait after a poll's 429 that names none */
    int64_t retry_after_max;
    size_t memory; /* for bodies, from their first byte until their reply is freed */
    size_t spool;  /* disk space for bodies that do not fit in memory */
    const char *spool_folder;
    size_t processors;
    size_t descriptors; /* how many it may have open; 0: any number */
};

/* Each purpose has its own queues and bounds, so trouble with one never holds up another. */
enum net_purpose {
    NET_POLL,     /* host limits by name, whatever the port; a 429 pauses all polls of the host */
    NET_HUB,      /* host limits by name and port; a Retry-After on a 429 or 503 pauses the hub */
    NET_WEBHOOK,  /* only the limits that its domain's rule names: the caller bounds the rest */
    NET_CHECK,    /* no limits */
    NET_CALLBACK, /* to an address that a stranger may have given: host limits by name and port, and no holds
                   */
    NET_PURPOSES,
};

/* Strings are "" where the header is absent, and hold no control characters. */
struct net_reply {
    /* ERROR_NONE if a whole reply came, whatever its status. Else ERROR_FETCH_FAILED, ERROR_TOO_LARGE,
     * ERROR_ADDRESS_REFUSED, ERROR_DOMAIN_BLOCKED, ERROR_TOLD_TO_WAIT (not sent, since the host has asked for
     * a pause) or ERROR_UNAVAILABLE (cancelled). The detail names the host but never the path or credentials.
     */
    struct error error;
    int64_t status;   /* 0 if none came, or if a proxy answered in the site's place */
    int64_t duration; /* without the time in the queue */
    /* From Retry-After, at most `retry_after_max` ahead. Always set for a poll's 429 and ERROR_TOLD_TO_WAIT.
     */
    int64_t retry_at;
    struct bytes body; /* as it was sent: see net/decode.h if you asked for a Content-Encoding */

    const char *location; /* as it was sent: see net_reply_redirect() */
    const char *content_type, *content_encoding, *etag, *last_modified;
    const char *link, *cache_control; /* repeated headers are joined with commas */
    const char *cf_mitigated, *www_authenticate;
    int64_t expires_in; /* from Expires, counted from the reply's own Date; 0 if past, negative if absent */

    const char *cookies; /* the request's jar, with what this reply has set; "" if it is empty */
    bool downgraded;     /* this is the reply to a second try by HTTP/1.1, after HTTP/2 had failed */
    bool broke_off;      /* the error came during a 2xx's body, of which `body` has all that arrived */
    const char *rate_limit_remaining, *rate_limit_reset_after, *rate_limit_global; /* X-RateLimit-* */
};

/* The caller owns it, usually as a member of a larger struct. It and all it points to must last until `done`
 * is called. */
struct net_request {
    enum net_purpose purpose;
    const char *url;            /* canonical */
    struct bytes body;          /* a POST unless its data is NULL */
    const char *method;         /* NULL: GET or POST, by the body */
    const char *const *headers; /* each "Name: value"; they replace the client's own */
    size_t header_count;
    const char *username, *password; /* Basic authentication, unless both are empty */
    bool digest;                     /* send those only once the server asks, by Digest if it offers that */
    const char *cookies;             /* a jar: "" or an earlier reply's. NULL: cookies are ignored */

    size_t max_size;   /* of the reply's body. A poll's 2xx fails past it; other bodies are cut there */
    int64_t timeout;   /* 0: the client's */
    size_t egress;     /* below net_egress_count() */
    bool trusted;      /* an admin chose the URL: no address guard and no domain block */
    bool for_stranger; /* someone without a token chose the URL: `allow_net` does not apply */
    bool urgent;       /* someone is waiting: it goes to the front of its queue */
    bool slow;         /* it may hold its slot for long, so it must leave some to the others */
    bool own_account; /* it has a subscriber's credentials, so a 429 says nothing about the host's other feeds
                       */

    /* Called exactly once, on the client's thread, and must not block. It may send again, or free the
     * request. The reply is the callee's, to free on any thread. */
    void (*done)(struct net_request *request, struct net_reply *reply);

    /* The rest is the client's own. */
    TAILQ_ENTRY(net_request) queue;
    bool downgraded;
    int64_t first_duration; /* of the try by HTTP/2 */
};

/* Fails with ERROR_INVALID and the setting's name. Call it before other threads use libcurl or OpenSSL. */
struct net *net_start(const struct net_options *options, struct error *error);

/* Ends all requests of that purpose, present and future, with ERROR_UNAVAILABLE. Does not wait for them. */
void net_cancel(struct net *net, enum net_purpose purpose);

/* All requests must be done, and all replies freed. */
void net_stop(struct net *net);

void net_send(struct net *net, struct net_request *request);

/* Sends and waits, in place of `done`. Not for an event loop. */
struct net_reply *net_fetch(struct net *net, const struct net_request *request);

void net_reply_free(struct net_reply *reply);

/* Wraps a body that did not come through the client, such as a browser's. Do not free the result. */
struct net_reply net_reply_without_headers(int64_t status, struct bytes body);

/* Whether it is a 301, 302, 303, 307 or 308 with a Location. */
bool net_reply_is_redirect(const struct net_reply *reply);

/* Where a redirect from `url` leads, canonical and without credentials. Fails with ERROR_FETCH_FAILED. */
bool net_reply_redirect(const struct net_reply *reply, struct arena *arena, const char *url,
                        const char **target, struct error *error);

/* The number of egress routes: each source address (or the system's choice), then each proxy. At least 1. */
size_t net_egress_count(const struct net *net);

/* False if, for this URL, the route is the same as the first: all source addresses lead to `egress-proxy`. */
bool net_egress_is_distinct(const struct net *net, size_t route, const char *url);

/* "from 192.0.2.7", "through proxy 1", "through egress-proxy" or "directly". */
const char *net_egress_name(const struct net *net, size_t route, const char *url);

/* Whether `egress-proxy`, which must be set, answers and accepts its credentials. It waits, and troubles no
 * site. */
bool net_probe_egress_proxy(struct net *net, struct error *error);

/* The name of a variable such as https_proxy that is set, or NULL. The client obeys none of them. */
const char *net_ignored_proxy_variable(void);

/* How many requests for one host to keep sent at a time: enough to use its limits, and few enough that hardly
 * any are queued.
 * `connections` and `rate` are as in its rule. */
size_t net_host_window(const struct net *net, uint64_t connections, double rate);

/* Checks a URL that is being stored for later use: false, with ERROR_ADDRESS_REFUSED, if its host is an
 * address that the guard would refuse. A name is judged when it is connected to. */
bool net_may_reach(const struct net *net, const char *url, struct error *error);

/* Like net_may_reach(), for a URL that a proxy or browser will fetch. Those resolve names themselves, so the
 * only names that can be refused here are `localhost` and those below it. */
bool net_may_hand_on(const struct net *net, const char *url, struct error *error);

struct net_status {
    uint64_t queued[NET_PURPOSES], in_flight[NET_PURPOSES];
    uint64_t body_bytes, spooled_bytes;
};

void net_status(struct net *net, struct net_status *status);
