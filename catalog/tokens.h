/* API tokens say who may do what. The store keeps a token's SHA-256 and never the token, so a backup
 * gives no access. Any thread may read them; they point into its transaction. */
#pragma once

#include "base/crypto.h"
#include "storage/command.h"

/* The store keeps these numbers. */
enum scope {
    SCOPE_NONE,
    SCOPE_READ,
    SCOPE_WRITE,
    SCOPE_ADMIN,
    SCOPE_METRICS,
    SCOPES,
};

extern const char *const scope_names[SCOPES];

static inline bool scope_includes(enum scope held, enum scope needed)
{
    return held == needed || held == SCOPE_ADMIN || needed == SCOPE_NONE ||
           (held == SCOPE_WRITE && needed == SCOPE_READ);
}

struct token {
    uint64_t id;
    struct digest hash;
    enum scope scope;
    const char *subscriber; /* "": it is bound to none */
    const char *name;       /* a note on what it is for */
    int64_t created_at;
};

bool tokens_get(struct txn *txn, uint64_t id, struct token *token);
bool tokens_find(struct txn *txn, const struct digest *hash, struct token *token);
bool tokens_next(struct txn *txn, uint64_t after, struct token *token);

/* A number that is the same for tokens that are bound to the same subscriber, and for all admins that are
 * bound to none. The id 0 is the server's own admin token. */
uint64_t tokens_owner_of_names(struct txn *txn, uint64_t id);

/* Adds one, and gives its `id`. With a `token.id` it gives that token the new hash, or removes it with its
 * webhooks (ERROR_NOT_FOUND); the watchers see both as CHANGED_TOKENS. */
struct token_command {
    struct token token;
    bool remove;
};
extern const struct command_type token_command_type;

/* Inside a command. Returns whether there were any. */
bool tokens_remove_bound_to(struct txn *txn, const char *subscriber);

/* Inside a command: lists the token under its subscriber, if it has one, or takes it off that list. */
void tokens_mark_bound(struct txn *txn, const struct token *token, bool present);

/* For the schema. */
void tokens_verify(struct verifier *verifier);
