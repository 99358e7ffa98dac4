/* Stores feeds, and finds them by id, URL, host or state. Every change to a feed ends in
 * feeds_reconcile(), which keeps its indexes, lease and next poll true. Any thread may read feeds; they
 * point into its transaction. */
#pragma once

#include "catalog/feed.h"
#include "storage/command.h"
#include "storage/tree.h"

/* Loads the feed's activity too, and also finds a feed that is not listed yet. */
bool feeds_get(struct txn *txn, uint64_t id, struct feed *feed);

/* By canonical URL; never a private feed. 0 if there is none. */
uint64_t feeds_find(struct txn *txn, const char *url);

/* Each gives the least id above `after`, or 0. The state and failing indexes hold listed feeds only. */
uint64_t feeds_next(struct txn *txn, uint64_t after);
uint64_t feeds_next_with_url(struct txn *txn, const char *url,
                             uint64_t after); /* also private or moved there */
uint64_t feeds_next_in_state(struct txn *txn, enum push_state state, uint64_t after);
uint64_t feeds_next_failing(struct txn *txn, uint64_t after);
uint64_t feeds_next_on_host(struct txn *txn, const char *host, uint64_t after); /* of the feed's own URL */
uint64_t feeds_next_merged_into(struct txn *txn, uint64_t target, uint64_t after);

/* The feed that is fetched for this one: itself, unless it is merged. */
uint64_t feeds_fetched_for(struct txn *txn, uint64_t id);

/* Whether the feed is `other`, or has merged into it. */
bool feeds_leads_to(struct txn *txn, uint64_t id, uint64_t other);

/* What the `feed_hosts_tree` keys of a domain and all below it start with. */
struct key feeds_domain_prefix(struct bytes domain);

/* Whether a poll may be made now. If not: ERROR_DOMAIN_BLOCKED or ERROR_TOLD_TO_WAIT, and until when. */
bool feeds_may_poll(struct txn *txn, const struct feed *feed, int64_t now, struct error *error);

/* Asks for a poll now. Refuses as feeds_may_poll() does; a merged feed passes it on to its target. Gives the
 * feed as `id` and a ticket as `number`: wait for a NOTICE_SERVED of that feed with at least that ticket. */
struct refresh_command {
    uint64_t feed;
};
extern const struct command_type refresh_command_type;

/* Someone says that these feeds have changed. Each is polled as soon as its readers, its host's limits and
 * any Retry-After allow. Nobody waits for that, so it is never refused. */
struct ping_command {
    uint64_t *feeds;
    size_t count;
};
extern const struct command_type ping_command_type;

/* Inside a command. */

/* A new feed with the next id. It is not stored until feeds_reconcile(). */
struct feed feeds_create(struct txn *txn, const char *url, bool private);

/* How every change to a feed ends: brings its block, lease and plan in line with the rest of it, and stores
 * it with its indexes (not its activity, which items/ stores). A feed that was never listed and has no
 * subscription is deleted instead. */
void feeds_reconcile(struct txn *txn, struct feed *feed);

/* Ends the wait of all who asked for a poll that cannot be made: refreshes get `error`, tentative
 * subscriptions are dropped. Pass the feed to feeds_reconcile() afterwards. */
void feeds_refuse_waiters(struct txn *txn, struct feed *feed, const struct error *error);

/* After a 429: no poll goes to the host before `until`, and those who wait for one are turned away. Save any
 * feed that you have changed before calling this: it reloads feeds, and would overwrite yours. */
void feeds_hold_host(struct txn *txn, struct bytes host, int64_t until);

/* Loads and reconciles a feed, after a setting or a domain rule that it depends on has changed. */
void feeds_reconcile_stored(struct txn *txn, uint64_t id);

/* `feed` is as it is stored, and has no subscription or item left. */
void feeds_delete(struct txn *txn, const struct feed *feed);

void feed_layout(struct codec *codec, void *value);
void credentials_layout(struct codec *codec, void *value);

/* For the schema. */
void feeds_verify(struct verifier *verifier);
