/* libcurl's defaults do not suit URLs from strangers, and its errors do not suit users. A transfer is one
 * request in flight: it sets libcurl up, collects the reply and explains a failure. It belongs to one thread
 * at a time: to its loop's from its start to its end, and to the client's before and after. */
#pragma once

#include "net/address.h"
#include "net/loop/ca_store.h"
#include "net/loop/egress.h"
#include "net/loop/reply.h"
#include "net/loop/sockets.h"

/* What all transfers share. */
struct transfer_setup {
    struct net_options options;
    struct allowed_ranges allowed[ADDRESSES_ANY]; /* by policy */
    struct egress egress;
    struct ca_store authorities;
    struct download_budgets budgets;
    const char *user_agent;
    atomic_uint cancelled; /* a bit for each purpose */
};

#define TRANSFER_CANCELLED ((struct error){ERROR_UNAVAILABLE, "the server is stopping"})

struct transfer {
    struct transfer_setup *setup;
    struct net_request *request;
    struct net_host *host;
    const struct egress_route *route;
    bool http1; /* HTTP/2 is not to be used; for the client to set */
    struct reply *reply;
    TAILQ_ENTRY(transfer) link;

    CURL *easy;
    struct connection_pool *pool;
    struct curl_slist *headers;
    size_t header_bytes;
    bool socket_opened; /* so the guard let an address through */
    bool connected;     /* the connection was ready for the request, with any tunnel and handshake */
    bool http2_failed;
    bool truncated; /* the body's start is all that was wanted */
    struct error refusal;
    char message[CURL_ERROR_SIZE];

    /* On the steady clock. The deadline is not libcurl's, because a wait for memory must not count. */
    int64_t started_us, deadline_us, paused_us;
};

TAILQ_HEAD(transfer_list, transfer);

static inline enum address_policy address_policy_of(const struct net_request *request)
{
    return request->trusted        ? ADDRESSES_ANY
           : request->for_stranger ? ADDRESSES_FOR_STRANGERS
                                   : ADDRESSES_GUARDED;
}

/* Free it with free(), once it has ended. Its reply is freed separately. */
struct transfer *transfer_create(struct transfer_setup *setup, struct net_request *request,
                                 struct net_host *host);

void transfer_start(struct transfer *transfer, struct sockets *sockets);
struct transfer *transfer_of(CURL *easy);

/* Lets a transfer that waits for memory try again. Unless this gives CURLE_OK, end it with that result. */
CURLcode transfer_resume(struct transfer *transfer);

/* Completes its reply, and gives its connection back. */
void transfer_end(struct transfer *transfer, CURLcode result);
