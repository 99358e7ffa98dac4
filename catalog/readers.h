/* How subscriptions are tied to their feeds, for code inside storage/. A feed counts each subscriber once,
 * however many of that subscriber's subscriptions lead to it. */
#pragma once

#include "catalog/subscriptions.h"
#include "storage/tree.h"

/* The values of `feed_subscriptions_tree` and `readers_tree` are sets of these. */
enum reader_flag {
    READER_PRESENT = 1 << 0,
    READER_CONFIRMED = 1 << 1,
    READER_BOOSTING = 1 << 2,
    READER_ACTIVE = 1 << 3,
    READER_PRO = 1 << 4,
};

/* Neither is 0. A name's hash resists chosen collisions, since it bounds what a token may see. */
uint64_t subscriber_hash(const char *name);
uint64_t tag_hash(const char *tag);

void subscriber_layout(struct codec *codec, void *value);
void subscription_layout(struct codec *codec, void *value);

/* The id of the stored one with the same subscriber, URL and account, or 0. */
uint64_t subscription_find(struct txn *txn, const struct subscription *subscription);

/* A tentative one too, with its feed. */
bool subscription_load(struct txn *txn, uint64_t id, struct subscription *subscription, struct feed *feed);

/* Inside a command. To change a subscription, detach it as it was and attach it as it is. The caller settles
 * the feed. */
void subscription_attach(struct txn *txn, struct feed *feed, struct subscription *subscription);
void subscription_detach(struct txn *txn, struct feed *feed, const struct subscription *subscription);
void readers_recount(struct txn *txn, struct feed *feed, const char *name);

/* For the schema. */
void subscriptions_verify(struct verifier *verifier);
