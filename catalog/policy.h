/* Applying a command must give the same result on every node and at every replay, so it cannot depend on a
 * process's own settings. The settings that commands depend on, the policy, are therefore kept in the store.
 * Each start of a server stores its own.
 *
 * A setting is one row below. The struct's member, its stored form and the setting itself are made from it:
 *
 *     X(C type, member, setting type, name, default, bounds and help as in cli/settings/settings.h)
 *
 * Rows are stored in order, so add a new one at the end of its list, and never remove one. In a store that
 * was written without it, it reads as 0 or "" until the next start. Durations are in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define POLL_POLICY(X) \
    X(uint64_t, few, number, "few-subscribers", "5", .least = "0", \
      .help = "A feed with fewer subscribers than this is polled no more often than poll-min-few.") \
    X(int64_t, boosted, duration, "poll-boosted", "10m", \
      .help = "The time between polls of a boosted feed.") \
    X(int64_t, push_fallback, duration, "poll-push-fallback", "4h", \
      .help = "The time between polls of a feed whose hub pushes, which catch what the hub misses.") \
    X(int64_t, pro, duration, "poll-pro", "1h", \
      .help = "The longest time between polls of a feed with a pro or team subscriber.") \
    X(int64_t, active_min, duration, "poll-min", "30m", \
      .help = "The shortest time between polls of an active feed, however often it posts.") \
    X(int64_t, active_max, duration, "poll-max", "4h", \
      .help = "The longest time between polls of an active feed, however rarely it posts.") \
    X(int64_t, active_min_few, duration, "poll-min-few", "1h", \
      .help = "The shortest time between polls of an active feed that has fewer subscribers than " \
              "few-subscribers.") \
    X(int64_t, month, duration, "quiet-month", "30d", \
      .help = "How long a feed must be dormant or failing before it slows to poll-quiet-month.") \
    X(int64_t, year, duration, "quiet-year", "365d", \
      .help = "How long a feed must be dormant or failing before it slows to poll-quiet-year.") \
    X(int64_t, month_interval, duration, "poll-quiet-month", "1d", \
      .help = "The time between polls of a feed that has been dormant or failing for quiet-month.") \
    X(int64_t, year_interval, duration, "poll-quiet-year", "7d", \
      .help = "The time between polls of a feed that has been dormant or failing for quiet-year.") \
    X(int64_t, retry_after_max, duration, "retry-after-max", "48h", \
      .help = "The longest wait that a server's Retry-After header can impose.") \
    X(int64_t, temporary_redirect, duration, "temporary-redirect", "24h", \
      .help = "How long polls go straight to the target of a temporary redirect.") \
    X(int64_t, push_poll_gap, duration, "push-poll-gap", "1m", .least = "0", \
      .help = "The shortest time between two polls of a feed that pushes cause.") \
    X(int64_t, unconditional, duration, "poll-unconditional", "7d", \
      .help = "How often a feed is fetched without ETag and Last-Modified, for servers that answer 304 " \
              "for ever.") \
    X(int64_t, failing_after, duration, "failing-after", "1d", .least = "0", \
      .help = "How long all polls of a feed must have failed before a feed_failing event says so.")

#define LEASE_POLICY(X) \
    X(int64_t, length, duration, "lease-length", "10d", .least = "1s", \
      .help = "The lease that hubs are asked for, and that is assumed where a hub names none. A longer " \
              "one is still renewed within this time.") \
    X(int64_t, verify_timeout, duration, "verify-timeout", "8s", \
      .help = "How long a hub has to verify a request before it is asked again. It doubles with each try.") \
    X(int64_t, retry_first, duration, "lease-retry-first", "3s", \
      .help = "The wait before a hub is asked again after its first failure. It grows with each one.") \
    X(int64_t, retry_max, duration, "lease-retry-max", "1h", \
      .help = "The longest wait before a failing hub is asked again.") \
    X(int64_t, denied_retry, duration, "denied-retry", "1d", \
      .help = "The wait before a hub that has denied a subscription is asked again.") \
    X(int64_t, silence, duration, "hub-silence", "10m", \
      .help = "A hub counts as silent if no push comes this long before or after a poll that finds a new " \
              "item.") \
    X(int64_t, refetch, duration, "lease-refetch", "1h", \
      .help = "Before a lease is renewed, its feed is fetched again if the last fetch is older than this.") \
    X(int64_t, spread, duration, "resubscribe-spread", "1h", .least = "0", \
      .help = "When public-url changes, every lease is requested again, spread over at most this time.")

#define ITEM_POLICY(X) \
    X(int64_t, push_shield, duration, "push-shield", "1h", .least = "0", \
      .help = "For this long after an item was pushed, a poll does not overwrite it, unless dates show " \
              "that the polled version is later.") \
    X(int64_t, keep, days, "keep-days", NULL, .least = "0", .most = "36500", .is_basic = true, \
      .help = "Remove items that were received more than this many days ago. Without it, or with 0, all " \
              "are kept.") \
    X(int64_t, remember, duration, "remember-pruned", "365d", \
      .help = "How long the id of an item that keep-days removed is remembered after its feed last listed" \
              " it, so that it does not come back as new.") \
    X(uint64_t, keep_latest, number, "keep-latest", "0", .least = "0", .most = "10000", \
      .help = "Retention spares this many of each followed feed's newest items, however old they are.")
/* clang-format on */

#define POLICY_MEMBER(type, member, ...) type member;

struct poll_policy {
    POLL_POLICY(POLICY_MEMBER)
};

struct lease_policy {
    const char *public_url; /* without a trailing slash; "" if there is none */
    const char **hub_rules; /* each "PATTERN HUB TOPIC"; they extend and override the built-in ones */
    size_t hub_rule_count;
    LEASE_POLICY(POLICY_MEMBER)
};

struct item_policy {
    ITEM_POLICY(POLICY_MEMBER)
};

struct policy {
    struct poll_policy poll;
    struct lease_policy lease;
    struct item_policy item;
};

struct codec;
struct txn;

/* The stored policy. It lives as long as the transaction. */
const struct policy *txn_policy(struct txn *txn);
/* Stores `policy`, inside a command. Returns whether it differs from what was stored. */
bool policy_store(struct txn *txn, const struct policy *policy);
void policy_layout(struct codec *codec, void *value);
