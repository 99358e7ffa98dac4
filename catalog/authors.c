#include "catalog/authors.h"

#include "catalog/subscription_index.h"
#include "catalog/tokens.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "storage/codec.h"

/* A purge must leave nothing that tells whose it was, so it is noted under too few bits to identify a name.
 * Once in 65,536 times, it therefore turns away another subscriber's request, which succeeds when sent again.
 */
static uint64_t purge_bucket(const char *subscriber)
{
    return subscriber_hash(subscriber) & 0xFFFF;
}

void authors_note_purge(struct txn *txn, const char *subscriber)
{
    uint64_t number = ++txn_totals(txn)->purges;
    tree_put(txn, &purges_tree, KEY(purge_bucket(subscriber)), KEY(number));
}

bool author_may_write(struct txn *txn, const struct author *author, struct error *error)
{
    struct token token;
    if (author->has_token && !tokens_find(txn, &author->token, &token))
        return error_set(error, ERROR_UNAUTHORIZED, "this token has been revoked");
    if (!string_is_empty(author->subscriber) &&
        tree_number(txn, &purges_tree, KEY(purge_bucket(author->subscriber))) > author->purges)
        return error_set(error, ERROR_CONFLICT, PURGED_MEANWHILE);
    return true;
}

static void author_layout(struct codec *codec, void *value)
{
    struct author *author = value;
    codec_bool(codec, &author->has_token);
    if (author->has_token)
        codec_raw(codec, author->token.bytes, sizeof author->token.bytes);
    codec_string(codec, &author->subscriber);
    codec_u64(codec, &author->purges);
}

void author_encode(struct buffer *out, const struct author *author)
{
    codec_write(out, author_layout, author);
}

bool authors_authorize(struct txn *txn, struct bytes encoded, struct error *error)
{
    struct author author = {0};
    return record_decode(txn, encoded, author_layout, &author) && author_may_write(txn, &author, error);
}
