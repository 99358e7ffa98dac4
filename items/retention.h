/* Removes the log's oldest part, and forgets the identities of pruned items once they cannot come back. */
#pragma once

#include "storage/command.h"

/* The schema's periodic work: prunes a little if anything is due, and returns whether more may be. */
bool retention_step(struct store *store);

/* Gives as `number` how many of `steps` it used: fewer if nothing more is due. */
struct prune_command {
    uint64_t steps;
};
extern const struct command_type prune_command_type;
