/* Keeps the store from growing for ever: removes events that are older than `keep-days`, and forgets the seen
 * ids of pruned items once their feed has stopped listing them. The housekeeper's thread drives it. */
#pragma once

#include "storage/command.h"

/* The schema's periodic work: prunes a little if anything is due, and returns whether more may be. */
bool retention_step(struct store *store);

/* Gives as `number` how many of `steps` it used: fewer if nothing more is due. */
struct prune_command {
    uint64_t steps;
};
extern const struct command_type prune_command_type;
