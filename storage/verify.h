/* An index or a count that disagrees with its records would go unnoticed until it misled someone. For
 * store_verify(), each folder supplies a verifier that checks its own records with these helpers, all in one
 * snapshot and on the caller's thread. */
#pragma once

#include "storage/tree.h"

struct verifier {
    struct txn *txn;
    void (*report)(void *context, const char *fault);
    void *context;
    size_t faults;
    /* Rows that the records account for, in trees that hold nothing else. */
    uint64_t expected[MAX_TREES];
    /* Trees that a migration has yet to fill, so a missing row is no fault. */
    bool unfinished[MAX_TREES];
};

__attribute__((format(printf, 2, 3))) void verify_fault(struct verifier *verifier, const char *format, ...);

/* The record `what` number `id` needs this row, which then counts as accounted for. */
void verify_row(struct verifier *verifier, const struct tree *tree, struct bytes key, const char *what,
                uint64_t id);

/* Accounts for rows that the caller has checked itself. */
void verify_expect(struct verifier *verifier, const struct tree *tree, uint64_t rows);
/* Checks that every row of these trees has been accounted for. */
#define VERIFY_NO_STRAYS(verifier, ...)                                                                      \
    verify_no_strays(verifier, (const struct tree *const[]){__VA_ARGS__, NULL})
void verify_no_strays(struct verifier *verifier, const struct tree *const *trees);

void verify_count(struct verifier *verifier, const char *what, uint64_t kept, uint64_t counted);

/* Like scan_next(), and frees the transaction's arena, so that a scan of any length needs little memory. */
bool verify_next(struct scan *scan);
