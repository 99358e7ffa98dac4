#include "catalog/tokens.h"

#include "base/memory.h"
#include "catalog/hooks.h"
#include "catalog/notice.h"
#include "catalog/subscription_index.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "storage/verify.h"

#include <inttypes.h>

const char *const scope_names[SCOPES] = {"none", "read", "write", "admin", "metrics"};

static void token_layout(struct codec *codec, void *value)
{
    struct token *token = value;
    codec_u64(codec, &token->id);
    codec_raw(codec, token->hash.bytes, sizeof token->hash.bytes);
    CODEC_ENUM(codec, token->scope, SCOPES);
    codec_string(codec, &token->subscriber);
    codec_string(codec, &token->name);
    codec_i64(codec, &token->created_at);
}

static struct bytes hash_key(const struct digest *hash)
{
    return (struct bytes){(const char *)hash->bytes, sizeof hash->bytes};
}

bool tokens_get(struct txn *txn, uint64_t id, struct token *token)
{
    return record_get(txn, &tokens_tree, KEY(id), token_layout, token);
}

bool tokens_find(struct txn *txn, const struct digest *hash, struct token *token)
{
    struct bytes id;
    return tree_get(txn, &token_hashes_tree, hash_key(hash), &id) &&
           tokens_get(txn, key_number(id, 0), token);
}

bool tokens_next(struct txn *txn, uint64_t after, struct token *token)
{
    struct row row;
    return after < UINT64_MAX && tree_seek(txn, &tokens_tree, KEY(after + 1), 0, &row) &&
           record_decode(txn, row.value, token_layout, token);
}

uint64_t tokens_owner_of_names(struct txn *txn, uint64_t id)
{
    struct token token;
    if (!id || !tokens_get(txn, id, &token))
        return id;
    if (*token.subscriber)
        return subscriber_hash(token.subscriber);
    return token.scope == SCOPE_ADMIN ? 0 : id;
}

void tokens_mark_bound(struct txn *txn, const struct token *token, bool present)
{
    if (*token->subscriber)
        tree_mark(txn, &bound_tokens_tree, KEY(subscriber_hash(token->subscriber), token->id), present);
}

static void command_layout(struct codec *codec, void *value)
{
    struct token_command *command = value;
    codec_part(codec, token_layout, &command->token);
    codec_bool(codec, &command->remove);
}

static void put_token(struct txn *txn, const struct token *token)
{
    record_put(txn, &tokens_tree, KEY(token->id), token_layout, token);
    tree_put(txn, &token_hashes_tree, hash_key(&token->hash), KEY(token->id));
}

static void add_token(struct txn *txn, struct token token, struct outcome *outcome)
{
    struct token known;
    if (tokens_find(txn, &token.hash, &known)) { /* the same command, delivered again */
        outcome->id = known.id;
        return;
    }
    outcome->id = token.id = ++txn_totals(txn)->last_token;
    token.created_at = txn_now(txn);
    put_token(txn, &token);
    tokens_mark_bound(txn, &token, true);
}

static void rotate_or_remove(struct txn *txn, const struct token_command *command, struct outcome *outcome)
{
    struct token token;
    uint64_t id = command->token.id;
    if (!tokens_get(txn, id, &token)) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such token");
        return;
    }
    tree_delete(txn, &token_hashes_tree, hash_key(&token.hash));
    if (command->remove) {
        catalog_hooks(txn)->token_removed(txn, id);
        tokens_mark_bound(txn, &token, false);
        tree_delete(txn, &tokens_tree, KEY(id));
    } else {
        token.hash = command->token.hash;
        put_token(txn, &token);
    }
    txn_changed(txn, CHANGED_TOKENS);
}

bool tokens_remove_bound_to(struct txn *txn, const char *subscriber)
{
    bool found = false;
    for (struct scan scan = scan_of(txn, &bound_tokens_tree, KEY(subscriber_hash(subscriber)));
         scan_next(&scan);) {
        struct token_command removal = {.token.id = key_number(scan.row.key, 1), .remove = true};
        rotate_or_remove(txn, &removal, &(struct outcome){0});
        found = true;
    }
    return found;
}

static void apply_command(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct token_command *command = value;
    if (command->remove || command->token.id)
        rotate_or_remove(txn, command, outcome);
    else
        add_token(txn, command->token, outcome);
}

const struct command_type token_command_type = {sizeof(struct token_command), command_layout, apply_command};

void tokens_verify(struct verifier *verifier)
{
    struct txn *txn = verifier->txn;
    for (struct scan scan = scan_of(txn, &tokens_tree, NO_KEY); verify_next(&scan);) {
        uint64_t id = key_number(scan.row.key, 0);
        struct token token, found;
        if (!codec_read(scan.row.value, txn_arena(txn), token_layout, &token) || token.id != id) {
            verify_fault(verifier, "token %" PRIu64 " is damaged", id);
            continue;
        }
        verify_row(verifier, &token_hashes_tree, hash_key(&token.hash), "token", id);
        if (*token.subscriber)
            verify_row(verifier, &bound_tokens_tree, KEY(subscriber_hash(token.subscriber), id), "token", id);
        if (tokens_find(txn, &token.hash, &found) && found.id != id)
            verify_fault(verifier, "the hash of token %" PRIu64 " leads to another token", id);
        if (id > txn_totals(txn)->last_token)
            verify_fault(verifier, "token %" PRIu64 " has an id that was never given out", id);
    }
    VERIFY_NO_STRAYS(verifier, &token_hashes_tree, &bound_tokens_tree);
}
