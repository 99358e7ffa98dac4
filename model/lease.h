/* A subscription at a hub. A feed has at most one that it wants; those it has given up live on until the hub
 * has been told. */
#pragma once

#include "model/feed.h"
#include "model/policy.h"

struct lease {
    uint64_t id;
    uint64_t feed;
    enum push_state state;
    const char *hub;
    const char *topic;
    const char *last_error;
    int64_t expires_at;
    int64_t next_at; /* when the hub is next asked */
};
