/* The ways out of this machine, in the order in which they are tried. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct way {
    const char *name;
    const char *interface; /* as libcurl wants it; NULL: the system's choice */
    bool ipv4;             /* of the interface */
    const char *proxy;     /* or NULL */
};

struct ways {
    struct way *list;
    size_t count;
};

/* Both lists are comma-separated, and may be NULL. An error never repeats a proxy's URL: it may hold a
 * password. */
bool ways_parse(struct arena *arena, const char *source_addresses, const char *proxies, struct ways *ways,
                struct error *error);
