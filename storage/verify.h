/* What the parts of store_verify() share. Each kind of record checks its own indexes. */
#pragma once

#include "storage/tree.h"

struct verifier {
    struct txn *txn;
    void (*report)(void *context, const char *fault);
    void *context;
    size_t faults;
    /* Rows that the records account for, in trees that hold nothing else. */
    uint64_t expected[TREES];
};

__attribute__((format(printf, 2, 3))) void verify_fault(struct verifier *verifier, const char *format, ...);

/* The record `what` number `id` needs this row, which then counts as accounted for. */
void verify_row(struct verifier *verifier, enum tree tree, struct bytes key, const char *what, uint64_t id);

/* Every row of the tree has been accounted for. */
void verify_no_strays(struct verifier *verifier, enum tree tree);

void verify_count(struct verifier *verifier, const char *what, uint64_t kept, uint64_t counted);

/* Like scan_next(), and frees the transaction's arena, so that a scan of any length needs little memory. */
bool verify_next(struct scan *scan);

void feeds_verify(struct verifier *verifier);
void subscriptions_verify(struct verifier *verifier);
void leases_verify(struct verifier *verifier);
void due_queue_verify(struct verifier *verifier);
void event_log_verify(struct verifier *verifier);
void tokens_verify(struct verifier *verifier);
void webhooks_verify(struct verifier *verifier);
