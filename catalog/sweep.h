/* Changes that may touch more records than one transaction should. The command that causes one does its first
 * step, which in most stores is all of it. What is left is stored, and the housekeeper carries it on. */
#pragma once

#include "storage/command.h"

enum {
    CHORE_STEP = 1000, /* records */
};

/* The store keeps these numbers. */
enum chore_kind {
    SWEEP_RECONCILE_FEEDS,   /* those of a domain, or with "" all */
    CHORE_RECOUNT_READER,    /* a subscriber's tier or activity has changed */
    CHORE_END_SUBSCRIPTIONS, /* those that a subscriber had when the chore was added */
    CHORE_KINDS,
};

bool chores_are_waiting(struct txn *txn);

/* One step of the oldest chore. */
struct chore_command {
    uint64_t records;
};
extern const struct command_type chore_command_type;

/* Inside a command, with no feed in hand that is not settled yet. */
void chores_add(struct txn *txn, enum chore_kind kind, const char *subject);
