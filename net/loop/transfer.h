/* One request on the wire: what libcurl is told, and what its result means. On the client's thread. */
#pragma once

#include "net/address.h"
#include "net/loop/egress.h"
#include "net/loop/reply.h"
#include "net/loop/trust.h"

/* What all transfers share. */
struct transfer_setup {
    struct net_options options;
    struct cidr_list allowed;
    struct egress_routes ways;
    struct trust trust;
    struct sockets sockets;
    struct reply_memory memory;
    const char *user_agent;
};

struct transfer {
    struct transfer_setup *setup;
    struct net_request *request;
    struct host *host;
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

struct transfer *transfer_start(struct transfer_setup *setup, struct net_request *request, struct host *host);
struct transfer *transfer_of(CURL *easy);

/* Lets one that waits for memory try again. Anything but CURLE_OK is its result. */
CURLcode transfer_resume(struct transfer *transfer);

/* Frees it, and gives its reply. */
struct net_reply *transfer_end(struct transfer *transfer, CURLcode result);
