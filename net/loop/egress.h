/* The ways out of this machine, in the order in which they are tried. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct egress_route {
    const char *name;
    const char *interface; /* as libcurl wants it; NULL: the system's choice */
    bool ipv4;             /* of the interface */
    const char *proxy;     /* or NULL */
};

struct egress_routes {
    struct egress_route *list;
    size_t count;
};

/* Both lists are comma-separated, and may be NULL. An error never repeats a proxy's URL: it may hold a
 * password. */
bool egress_parse(struct arena *arena, const char *source_addresses, const char *proxies,
                  struct egress_routes *ways, struct error *error);
