/* Damage to LMDB's own pages can hide rows, repeat them or bring back old ones, all with seals that fit. Only
 * a walk through the whole tree shows that. For the files of storage/. */
#pragma once

#include "storage/verify.h"

/* Reports every damaged row, and every tree whose rows are not those that were written. */
void audit_all(struct verifier *verifier);

/* Before a server's first read. Walks each tree that is small enough not to delay the start, notes its
 * damaged rows, and puts the tree out of use if it is broken. */
void audit_small_trees(struct store *store);
