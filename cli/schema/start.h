/* How a run begins. Its first command stores the settings that rules depend on and opens an epoch for
 * cursors. It touches several folders, so it stands here, above them all. */
#pragma once

#include "catalog/policy.h"
#include "cluster/cluster.h"
#include "storage/command.h"

struct start_command {
    struct policy policy;
    bool opens_epoch; /* in a cluster, only the founder's does */
};

extern const struct command_type start_command_type;

/* What a cluster needs to know of the store's contents. The result points into `arena`. */
struct cluster_contents start_describe(struct arena *arena, const struct policy *policy);
