/* Revoking a token, counting a subscriber's webhooks and finding one by its name must not read every
 * tenant's. So webhooks and outputs are listed under each of these. Registrations are not: they go with their
 * output. Any thread may read. */
#pragma once

#include "storage/verify.h"

/* The store keeps the numbers of these two enums. */
enum owned_kind {
    OWNED_WEBHOOK,
    OWNED_OUTPUT,
};

enum owned_list {
    OWNED_BY_TOKEN,
    OWNED_BY_SUBSCRIBER,
    OWNED_BY_NAME,
    OWNED_LISTS,
};

/* A webhook or an output, by what it is listed under. The strings may be empty. */
struct owned {
    enum owned_kind kind;
    uint64_t id, token;
    const char *subscriber; /* of its filter */
    const char *name;       /* which counts among those of its token's owner */
};

/* The least id above `like->id` on the same list as `like`, or 0. Besides its kind, `like` needs only what
 * the list goes by: the token, the subscriber, or the token and the name. */
uint64_t owned_next(struct txn *txn, enum owned_list list, const struct owned *like);

/* Inside a command, while the token exists. */
void owned_mark(struct txn *txn, struct owned owned, bool present);

void owned_verify(struct verifier *verifier, struct owned owned);
