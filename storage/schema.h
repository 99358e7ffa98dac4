/* Storage knows nothing of what it stores. The folders above it declare their own trees, commands and jobs,
 * and cli/ lists them all in one schema, which it hands to store_open(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct command_type;
struct job_type;
struct store;
struct verifier;

enum {
    MAX_TREES = 80,
};

/* One of LMDB's named databases: a sorted map from bytes to bytes. */
struct tree {
    const char *name; /* in the file, so it never changes */
    size_t number;    /* its place in the schema, below MAX_TREES */
};

/* A folder lists its trees in its trees.h, as rows of X(identifier, "name"). This declares `identifier_tree`
 * for each row; the schema defines and numbers them. */
#define TREE_DECLARE(identifier, name) extern const struct tree identifier##_tree;

/* Each list ends with NULL. */
struct schema {
    const struct tree *const *trees;
    /* The store and the cluster's stream know these two by their places in the lists. */
    const struct command_type *const *commands;
    const struct job_type *const *jobs;
    /* Work that falls due with time, such as retention. The housekeeper's thread calls each every few
     * seconds. It does one short step, and returns whether more is due at once. */
    bool (*const *periodic)(struct store *store);
    /* The parts of store_verify(). */
    void (*const *verifiers)(struct verifier *verifier);
    /* What txn_hooks() gives to commands. Storage does not look inside. */
    const void *hooks;
};
