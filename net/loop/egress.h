/* How a request leaves. A site that refuses one address may accept another, so there is a list of egress
 * routes to try: the source addresses, and then the proxies. Where all must go through a company's proxy,
 * that one takes the place of the source addresses, except for the hosts that are exempt from it. Pure. */
#pragma once

#include "net/address.h"
#include "net/client.h"
#include "net/loop/proxy.h"

struct egress_route {
    const char *name;
    const char *source_address; /* NULL: the system's choice */
    bool ipv4;                  /* whether the source address is */
    const struct proxy *proxy;  /* or NULL */
};

struct egress {
    struct egress_route *routes;
    size_t count;
    struct egress_route mandatory; /* through `egress-proxy`; without that setting it has no proxy */
    struct egress_route probe;     /* the same, but always by a tunnel */

    /* `no-proxy` */
    bool exempts_all;
    const char **exempt_domains;
    size_t exempt_domain_count;
    struct cidr_list exempt_ranges;
};

/* As an index: the route `probe`, even to a host that is exempt. */
#define EGRESS_PROBE SIZE_MAX

/* Fails with ERROR_INVALID and the setting's name. */
bool egress_parse(struct arena *arena, const struct net_options *options, struct egress *egress,
                  struct error *error);

/* The route that a request for `url` really takes when it asks for that index. */
const struct egress_route *egress_route_to(const struct egress *egress, size_t index, const char *url);
