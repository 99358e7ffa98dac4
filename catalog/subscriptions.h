/* Many users follow the same feed, each with a title and tags of their own. A subscriber is such a user,
 * and a subscription ties one subscriber to one feed. Any thread may read them; they point into its
 * transaction. The functions that read skip tentative subscriptions. */
#pragma once

#include "catalog/feed.h"
#include "catalog/windows.h"
#include "storage/command.h"

#define DEFAULT_SUBSCRIBER "default"

enum tier {
    TIER_FREE,
    TIER_PRO,
    TIER_TEAM,
    TIERS,
};

extern const char *const tier_names[TIERS];

/* What an admin can limit for one subscriber. The store keeps these numbers. */
enum quota {
    QUOTA_SUBSCRIPTIONS,
    QUOTA_BOOSTS,
    QUOTA_WEBHOOKS, /* outputs too */
    QUOTAS,
};

#define QUOTA_NONE UINT64_MAX

extern const char *const quota_names[QUOTAS];

struct subscriber {
    const char *name;
    enum tier tier;
    bool active;
    int64_t created_at;
    uint64_t quotas[QUOTAS];
    /* Its confirmed subscriptions and their boosts. They are counted only while one of the two has a quota.
     */
    uint64_t subscriptions, boosts;
};

struct subscription {
    uint64_t id;
    const char *subscriber;
    const char *url;     /* canonical, and never changed */
    const char *account; /* the user name of its credentials: two accounts may share a URL */
    bool private;        /* it was made with credentials, or has been given some */
    const char *title;
    const char **tags;
    size_t tag_count;
    bool boost;
    int64_t created_at;

    uint64_t feed;
    uint64_t home; /* the feed of its own URL, which differs while that one is merged into another */

    /* It waits for its feed's first fetch, and is dropped if that fails. The API hides it until then. */
    bool tentative;

    /* Once a merge has moved it: what it reads of each feed that it has been on, the present one included. */
    struct window *windows;
    size_t window_count;
};

bool subscribers_get(struct txn *txn, const char *name, struct subscriber *subscriber);

/* Whether one who has `used` may have one more. Fails with ERROR_LIMIT_REACHED. */
bool subscriber_has_room(const struct subscriber *subscriber, enum quota quota, uint64_t used,
                         struct error *error);

/* In a fixed order; `*position` starts as 0. */
bool subscribers_next(struct txn *txn, uint64_t *position, struct subscriber *subscriber);

bool subscriptions_get(struct txn *txn, uint64_t id, struct subscription *subscription);

/* By id: the subscriber's, or with NULL everyone's. */
bool subscriptions_next(struct txn *txn, const char *subscriber, uint64_t after,
                        struct subscription *subscription);

/* A feed's subscriptions (the subscriber's, or with NULL everyone's), as ids in the transaction's arena. */
uint64_t *subscriptions_of_feed(struct txn *txn, uint64_t feed, const char *subscriber, size_t *count);

/* The feeds that have a subscription of that subscriber and with that tag. One of the two may be NULL. */
struct selection {
    uint64_t subscriber, tag; /* hashes; 0: any */
};

struct selection selection_of(const char *subscriber, const char *tag);
bool selection_has(struct txn *txn, struct selection selection, uint64_t feed);

static inline struct audience selection_audience(struct selection selection)
{
    return (struct audience){.subscriber = selection.subscriber, .tag = selection.tag};
}

/* Whether those events come to the selection: unlike selection_has(), this knows when a merge moved it. */
bool selection_reads(struct txn *txn, struct selection selection, struct window stretch);

/* Each feed of the selection, in no order and perhaps twice, and then 0. `*position` starts as 0. */
uint64_t selection_next(struct txn *txn, struct selection selection, uint64_t *position);

/* The parts of a subscription that can change. Each counts only if its flag is set. */
struct subscription_changes {
    bool has_title, has_tags, has_boost, has_credentials;
    const char *title;
    const char **tags;
    size_t tag_count;
    bool boost;
    struct credentials credentials;
};

enum subscribe_result {
    SUBSCRIBE_ADDED = 1 << 0,   /* else the subscriber had it already */
    SUBSCRIBE_PENDING = 1 << 1, /* it is tentative: wait for its NOTICE_SUBSCRIPTION */
};

/* Gives the subscription as `id` and a set of subscribe_result as `number`. Refuses with
 * ERROR_DOMAIN_BLOCKED, ERROR_LIMIT_REACHED, or ERROR_FETCH_FAILED if it would have to wait for a host that
 * asked for a pause. */
struct subscribe_command {
    const char *subscriber;
    const char *url; /* canonical */
    struct subscription_changes changes;
    bool wait;           /* it waits for a fetch, unless the feed is followed and fresh */
    bool keep_existing;  /* one that exists is not changed */
    bool scheme_guessed; /* the user gave the URL without a scheme */
};
extern const struct command_type subscribe_command_type;

/* Changes or removes one; ERROR_NOT_FOUND. Credentials move a public subscription to a feed of its own. */
struct subscription_command {
    uint64_t id;
    struct subscription_changes changes;
    bool remove;
};
extern const struct command_type subscription_command_type;

/* Creates or changes one, giving `number` 1 if it is new; or removes it with all its subscriptions
 * (ERROR_NOT_FOUND). */
struct subscriber_command {
    const char *name;
    bool has_tier, has_active;
    enum tier tier;
    bool active;
    bool has_quota[QUOTAS];
    uint64_t quotas[QUOTAS];
    bool remove;
};
extern const struct command_type subscriber_command_type;

/* Inside a command. These change the feeds that they are given: pass those to feeds_reconcile() afterwards.
 */

/* A poll has succeeded, but its items take several commands. Confirms the feed's tentative subscriptions
 * before the first, while whoever waits for one goes on waiting for the poll's end. */
void subscriptions_confirm_early(struct txn *txn, struct feed *feed);

/* A poll has ended: confirms the feed's tentative subscriptions, or drops them if `error` is not NULL and
 * nobody else follows the feed. */
void subscriptions_resolve(struct txn *txn, struct feed *feed, const struct error *error);

/* Moves a subscription for a merge, or back to undo one. It keeps what it had of `from`. A tentative one is
 * confirmed if `to` is followed, and otherwise waits for a poll of it. */
void subscription_move(struct txn *txn, struct subscription *subscription, struct feed *from, struct feed *to,
                       bool undoing);
