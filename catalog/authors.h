/* A request can take long: its body arrives slowly, its commands wait for the writer, or it sends them in
 * steps. Its token may be revoked meanwhile, or its subscriber purged. So each of its commands names its
 * author, who is checked in the command's own transaction. Any thread may call. */
#pragma once

#include "base/buffer.h"
#include "base/crypto.h"
#include "storage/store.h"

struct author {
    bool has_token;         /* a stored one; the server's own admin token cannot be revoked */
    struct digest token;    /* its hash */
    const char *subscriber; /* the one that it writes for; NULL or "" if there is none */
    uint64_t purges;        /* `totals.purges` when its request began */
};

/* For store_submit_as(). */
void author_encode(struct buffer *out, const struct author *author);

/* Fails with ERROR_UNAUTHORIZED if its token has been revoked, and with ERROR_CONFLICT if its subscriber has
 * been purged since its request began. */
bool author_may_write(struct txn *txn, const struct author *author, struct error *error);

/* The same of an encoded one, for the schema. */
bool authors_authorize(struct txn *txn, struct bytes encoded, struct error *error);

/* Inside a command. Requests that are under way for this subscriber can write no more. */
void authors_note_purge(struct txn *txn, const char *subscriber);
