/* libcurl's defaults do not suit URLs from strangers, and its errors do not suit users. A transfer is one
 * request in flight: it sets libcurl up, collects the reply and explains a failure. Only the client's thread
 * may call. */
#pragma once

#include "net/address.h"
#include "net/loop/ca_store.h"
#include "net/loop/egress.h"
#include "net/loop/reply.h"

/* What all transfers share. */
struct transfer_setup {
    struct net_options options;
    struct cidr_list allowed;
    struct egress_routes routes;
    struct ca_store authorities;
    struct sockets sockets;
    struct reply_memory memory;
    const char *user_agent;
};

struct transfer {
    struct transfer_setup *setup;
    struct net_request *request;
    struct net_host *host;
    struct reply *reply;
    LIST_ENTRY(transfer) link;

    CURL *easy;
    enum address_policy policy;
    struct curl_slist *headers;
    size_t header_bytes;
    bool socket_opened; /* so the guard let an address through */
    bool truncated;     /* the body's start is all that was wanted */
    struct error refusal;
    char message[CURL_ERROR_SIZE];

    /* On the steady clock. The deadline is not libcurl's, because a wait for memory must not count. */
    int64_t started_us, deadline_us, paused_us;
};

struct transfer *transfer_start(struct transfer_setup *setup, struct net_request *request,
                                struct net_host *host);
struct transfer *transfer_of(CURL *easy);

/* Lets a transfer that waits for memory try again. Unless this gives CURLE_OK, end it with that result. */
CURLcode transfer_resume(struct transfer *transfer);

/* Frees the transfer. The reply is the caller's. */
struct net_reply *transfer_end(struct transfer *transfer, CURLcode result);
