/* A site that refuses one address may accept another. So a request can leave by several egress routes, source
 * addresses and then proxies, which are listed in the order to try them. Pure. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct egress_route {
    const char *name;
    const char *source_address; /* NULL: the system's choice */
    bool ipv4;                  /* whether the source address is */
    const char *proxy;          /* or NULL */
};

struct egress_routes {
    struct egress_route *list;
    size_t count;
};

/* Both lists are comma-separated, and may be NULL. An error never repeats a proxy's URL: it may hold a
 * password. */
bool egress_parse(struct arena *arena, const char *source_addresses, const char *proxies,
                  struct egress_routes *routes, struct error *error);
