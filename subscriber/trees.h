/* The trees that hold leases at hubs, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define SUBSCRIBER_TREES(X)                                                                                  \
    /* id -> lease */                                                                                        \
    X(leases, "leases")                                                                                      \
    /* hash of its URL -> a hub's counts */                                                                  \
    X(hubs, "hubs")

SUBSCRIBER_TREES(TREE_DECLARE)
