/* The rows of store formats 1 and 2 have no seals. They get them tree by tree, in the order of their keys.
 * Each step is one transaction that also moves the ledger's frontier, so every snapshot knows which rows are
 * sealed, and a crash repeats nothing. No record changes, so a step is no command: each node of a cluster
 * seals its own file at its own pace. For the writer, between transactions. */
#pragma once

#include "storage/internal.h"

/* Returns 0, or why the step could not be committed. Clears the environment's `has_unsealed` after the last.
 */
int sealing_step(struct environment *environment);
