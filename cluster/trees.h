/* The trees in which a store keeps its part in a cluster, each with its key and its value. */
#pragma once

#include "storage/tree.h"

#define CLUSTER_TREES(X)                                                                                     \
    /* a node's run -> member */                                                                             \
    X(members, "members")                                                                                    \
    /* time, id, index -> part of a command too large for one message */                                     \
    X(pieces, "pieces")

CLUSTER_TREES(TREE_DECLARE)
