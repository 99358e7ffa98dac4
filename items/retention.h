/* Removes the log's oldest part, and forgets the identities of pruned items once they cannot come back. */
#pragma once

#include "storage/command.h"

enum {
    PRUNE_STEP = 256,
};

bool retention_is_due(struct txn *txn, int64_t now);

/* Gives as `number` how many of `steps` it used: fewer if nothing more is due. */
struct prune_command {
    uint64_t steps;
};
extern const struct command_type prune_command_type;
