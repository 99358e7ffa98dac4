/* Polling depends on how many distinct subscribers a feed has, and filters on who follows it. This keeps
 * the indexes and counts that say so. A feed's readers are its distinct subscribers: each counts once,
 * however many subscriptions lead it there. For the catalog's own commands, and for code that reads its
 * indexes. */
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

/* Inside a command. Makes the subscriber of a confirmed subscription if it is new, and keeps its counts. */
void subscribers_count(struct txn *txn, const struct subscription *subscription, bool present);

/* Inside a command that purges the subscriber. Drops one subscription that waits for its first fetch, and
 * tells the request that made it. False if there is none. */
bool subscribers_drop_tentative(struct txn *txn, const char *name);
#define PURGED_MEANWHILE "the subscriber was purged while this request was under way"

void subscriber_layout(struct codec *codec, void *value);
void subscription_layout(struct codec *codec, void *value);

/* The id of the stored one with the same subscriber, URL and account, or 0. */
uint64_t subscription_find(struct txn *txn, const struct subscription *subscription);

/* Loads a subscription, even a tentative one, and its feed. */
bool subscription_load(struct txn *txn, uint64_t id, struct subscription *subscription, struct feed *feed);

/* Inside a command. To change a subscription, detach it as it was and attach it as it is. Pass the feed to
 * feeds_reconcile() afterwards. */
void subscription_attach(struct txn *txn, struct feed *feed, struct subscription *subscription);
void subscription_detach(struct txn *txn, struct feed *feed, const struct subscription *subscription);

/* Detaches a confirmed subscription for good, with an event. Its feeds are remembered, so that a later purge
 * of the subscriber finds them. */
void subscription_end(struct txn *txn, struct feed *feed, const struct subscription *subscription);
void readers_recount(struct txn *txn, struct feed *feed, const char *name);

/* For the schema. */
void subscriptions_verify(struct verifier *verifier);
