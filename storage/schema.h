/* Storage must open trees and apply commands without knowing what they mean. So the folders above it declare
 * their own trees, commands and jobs, and cli/ lists them all in one constant schema for store_open(). */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct command_type;
struct job_type;
struct store;
struct txn;
struct verifier;

enum {
    MAX_TREES = 96,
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
    /* A command's or a job's place in its list is the number that is stored and replicated: add at the end.
     */
    const struct command_type *const *commands;
    const struct job_type *const *jobs;
    /* Work that falls due with time, such as deleting what has expired. The housekeeper's thread calls each
     * every few seconds. It does one short step, and returns whether more is due at once. */
    bool (*const *periodic)(struct store *store);
    /* The parts of store_verify(). */
    void (*const *verifiers)(struct verifier *verifier);
    /* What txn_hooks() gives to commands. Storage does not look inside. */
    const void *hooks;
    /* Called before a command that has an author: whether that author may still write. If not, sets the
     * error. */
    bool (*authorize)(struct txn *txn, struct bytes author, struct error *error);
    /* For clock_watch.h: how far the clock is ahead of the times in the store, until that has stood for
     * `settle`; else 0. */
    int64_t (*unsettled_leap)(struct txn *txn, int64_t now, int64_t settle);
    /* Damage in these trees fails no reader, since their owner can do without a row. A row of the log with
     * one flipped bit is mended, and one with more reads as absent. A damaged blob (blob.h) reads as empty.
     * The `derived_trees` hold what their owner can make again, and a damaged row there reads as absent. */
    const struct tree *log_tree, *blob_tree, *derived_trees[2];
};

static inline bool schema_is_derived(const struct schema *schema, const struct tree *tree)
{
    return tree == schema->derived_trees[0] || tree == schema->derived_trees[1];
}

/* Between a type and its number. An unknown number gives NULL. */
uint64_t schema_command_number(const struct schema *schema, const struct command_type *type);
const struct command_type *schema_command(const struct schema *schema, uint64_t number);
uint64_t schema_job_number(const struct schema *schema, const struct job_type *type);
const struct job_type *schema_job(const struct schema *schema, uint64_t number);
