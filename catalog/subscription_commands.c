/* A subscription's life: made, confirmed or dropped by its first fetch, changed, moved and removed. */
#include "base/memory.h"
#include "catalog/addresses.h"
#include "catalog/feed_events.h"
#include "catalog/feeds.h"
#include "catalog/notice.h"
#include "catalog/subscription_index.h"
#include "catalog/totals.h"
#include "catalog/trees.h"

#include <inttypes.h>

enum {
    MAX_WINDOWS = 16, /* of a subscription; beyond them it forgets its oldest closed one */
};

static void changes_layout(struct codec *codec, void *value)
{
    struct subscription_changes *changes = value;
    codec_bool(codec, &changes->has_title);
    codec_string(codec, &changes->title);
    codec_bool(codec, &changes->has_tags);
    codec_strings(codec, &changes->tags, &changes->tag_count);
    codec_bool(codec, &changes->has_boost);
    codec_bool(codec, &changes->boost);
    codec_bool(codec, &changes->has_credentials);
    codec_part(codec, credentials_layout, &changes->credentials);
}

static bool brings_credentials(const struct subscription_changes *changes)
{
    return changes->has_credentials && credentials_are_set(&changes->credentials);
}

static void set_tags(struct txn *txn, struct subscription *subscription, const char **tags, size_t count)
{
    const char **distinct = ARENA_NEW(txn_arena(txn), const char *, count);
    subscription->tags = distinct;
    subscription->tag_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < subscription->tag_count && !string_equal(distinct[same], tags[i]))
            same++;
        if (same == subscription->tag_count)
            distinct[subscription->tag_count++] = tags[i];
    }
}

/* The subscription must be detached. */
static void change(struct txn *txn, struct subscription *subscription, struct feed *feed,
                   const struct subscription_changes *changes)
{
    if (changes->has_title)
        subscription->title = changes->title;
    if (changes->has_tags)
        set_tags(txn, subscription, changes->tags, changes->tag_count);
    if (changes->has_boost)
        subscription->boost = changes->boost;
    if (changes->has_credentials && feed->private) {
        feed->credentials = changes->credentials;
        if (feed->poll.failing_since)
            feed_want_poll(feed, txn_now(txn));
    }
}

static void announce_dropped(struct txn *txn, const struct subscription *subscription,
                             const struct error *error)
{
    /* To someone who subscribes, a host's pause is a fetch that failed. */
    struct error failure;
    if (error->code == ERROR_TOLD_TO_WAIT) {
        error_set(&failure, ERROR_FETCH_FAILED, "%s", error->detail);
        error = &failure;
    }
    notice_send(txn, &(struct notice){NOTICE_SUBSCRIPTION, .feed = subscription->feed,
                                      .subscription = subscription->id, .error = error});
}

static uint64_t confirmed_on(struct txn *txn, const struct feed *feed, const char *subscriber)
{
    size_t count;
    const uint64_t *ids = subscriptions_of_feed(txn, feed->id, subscriber, &count);
    return count ? ids[0] : 0;
}

static bool load_row(struct txn *txn, const struct row *row, struct subscription *subscription)
{
    return record_get(txn, &subscriptions_tree, KEY(key_number(row->key, 2)), subscription_layout,
                      subscription);
}

/* Whether the subscriber's quotas allow a subscription to be confirmed with that boost. `before` is how it
 * stands, or NULL. */
static bool is_within_quota(struct txn *txn, const char *name, const struct subscription *before, bool boost,
                            struct error *error)
{
    struct subscriber subscriber;
    if (!subscribers_get(txn, name, &subscriber))
        return true;
    bool is_counted = before && !before->tentative;
    if (!is_counted &&
        !subscriber_has_room(&subscriber, QUOTA_SUBSCRIPTIONS, subscriber.subscriptions, error))
        return false;
    return !boost || (is_counted && before->boost) ||
           subscriber_has_room(&subscriber, QUOTA_BOOSTS, subscriber.boosts, error);
}

static bool boost_after(const struct subscription *subscription, const struct subscription_changes *changes)
{
    return changes->has_boost ? changes->boost : subscription->boost;
}

/* Confirms a detached, tentative subscription. If its subscriber follows this feed already, by another URL,
 * the older subscription stands for it. */
static void confirm(struct txn *txn, struct feed *feed, struct subscription *subscription, bool early)
{
    uint64_t same_as = confirmed_on(txn, feed, subscription->subscriber);
    struct error refusal; /* others may have been confirmed while it waited */
    if (!same_as && !is_within_quota(txn, subscription->subscriber, NULL, subscription->boost, &refusal)) {
        announce_dropped(txn, subscription, &refusal);
        return;
    }
    subscription->tentative = false;
    subscription->feed = feed->id;
    if (!same_as) {
        subscription_attach(txn, feed, subscription);
        feed_events_note_subscription(txn, FEED_SUBSCRIBED, subscription);
    }
    notice_send(txn, &(struct notice){NOTICE_SUBSCRIPTION, .feed = feed->id, .subscription = subscription->id,
                                      .same_as = same_as, .early = early});
}

static void resolve(struct txn *txn, struct feed *feed, const struct error *error, bool early)
{
    struct subscription subscription;
    for (struct scan scan = scan_of(txn, &feed_subscriptions_tree, KEY(feed->id));
         feed->readers.tentative && scan_next(&scan);) {
        if ((key_number(scan.row.value, 0) & READER_CONFIRMED) || !load_row(txn, &scan.row, &subscription))
            continue;
        subscription_detach(txn, feed, &subscription);
        if (error)
            announce_dropped(txn, &subscription, error);
        else
            confirm(txn, feed, &subscription, early);
    }
}

void subscriptions_resolve(struct txn *txn, struct feed *feed, const struct error *error)
{
    /* Those who join a followed feed wait only for it to be fresh. */
    bool stands = error && error->code != ERROR_DOMAIN_BLOCKED && feed_is_followed(feed);
    resolve(txn, feed, stands ? NULL : error, false);
}

void subscriptions_confirm_early(struct txn *txn, struct feed *feed)
{
    resolve(txn, feed, NULL, true);
}

/* A merge leaves the windows open, since the old feed's items still get their edits. Undoing one closes
 * those on the feeds that do not go back with it. */
static void move_windows(struct txn *txn, struct subscription *subscription, uint64_t to, bool undoing)
{
    struct window whole = {subscription->feed, 0, WINDOW_OPEN};
    const struct window *before = subscription->window_count ? subscription->windows : &whole;
    size_t count = GREATER(subscription->window_count, 1), kept = 0;
    struct window *windows = ARENA_NEW(txn_arena(txn), struct window, count + 1);
    uint64_t head = txn_totals(txn)->head;
    bool has_to = false;
    for (size_t i = 0; i < count; i++) {
        struct window window = before[i];
        if (window.until != WINDOW_OPEN && kept + count - i >= MAX_WINDOWS)
            continue;
        if (window.until == WINDOW_OPEN && window.feed == to)
            has_to = true;
        else if (window.until == WINDOW_OPEN && undoing && !windows_lead_to(txn, window.feed, to))
            window.until = head;
        if (window.until > window.since)
            windows[kept++] = window;
    }
    if (!has_to)
        windows[kept++] = (struct window){to, head, WINDOW_OPEN};
    subscription->windows = windows;
    subscription->window_count = kept;
}

void subscription_move(struct txn *txn, struct subscription *subscription, struct feed *from, struct feed *to,
                       bool undoing)
{
    subscription_detach(txn, from, subscription);
    if (!subscription->tentative && (feed_was_read(from) || subscription->window_count))
        move_windows(txn, subscription, to->id, undoing);
    if (subscription->tentative && !undoing && feed_is_followed(to))
        confirm(txn, to, subscription, false);
    else
        subscription_attach(txn, to, subscription);
}

static void subscribe_again(struct txn *txn, const struct subscribe_command *command, uint64_t id,
                            struct outcome *outcome)
{
    struct subscription subscription;
    struct feed feed;
    if (!subscription_load(txn, id, &subscription, &feed)) {
        txn_fail(txn, "an index of subscriptions");
        return;
    }
    bool confirming = subscription.tentative && !command->wait;
    outcome->id = id;
    outcome->number = confirming ? SUBSCRIBE_ADDED : subscription.tentative ? SUBSCRIBE_PENDING : 0;
    if ((command->keep_existing && !confirming) ||
        !is_within_quota(txn, command->subscriber, &subscription,
                         boost_after(&subscription, &command->changes), &outcome->error))
        return;

    subscription_detach(txn, &feed, &subscription);
    change(txn, &subscription, &feed, &command->changes);
    subscription.tentative &= !confirming;
    subscription_attach(txn, &feed, &subscription);
    if (confirming)
        feed_events_note_subscription(txn, FEED_SUBSCRIBED, &subscription);
    if (confirming)
        notice_send(txn, &(struct notice){NOTICE_SUBSCRIPTION, .feed = subscription.feed,
                                          .subscription = subscription.id});
    feeds_reconcile(txn, &feed);
}

/* Finds the stored feed that a new subscription joins, and sets the subscription's `home`. If that is merged
 * into a feed that nobody follows, it is polled itself, to see where its address leads now. */
static bool find_feed(struct txn *txn, struct subscription *subscription,
                      const struct credentials *credentials, struct feed *feed)
{
    struct feed_seeker seeker = {subscriber_hash(subscription->subscriber),
                                 .credentials = subscription->private ? credentials : NULL};
    struct feed found, target;
    if (!addresses_find_feed(txn, subscription->url, &seeker, &found))
        return false;
    subscription->home = found.id;
    bool joins_target = found.merged_into && found.handover != HANDOVER_UNDOING &&
                        feeds_get(txn, found.merged_into, &target) &&
                        (feed_is_followed(&target) || confirmed_on(txn, &target, subscription->subscriber));
    *feed = joins_target ? target : found;
    return true;
}

static bool may_subscribe(struct txn *txn, const struct subscription *subscription, const struct feed *feed,
                          struct error *error)
{
    struct subscriber subscriber;
    if (subscribers_get(txn, subscription->subscriber, &subscriber) &&
        !string_equal(subscriber.name, subscription->subscriber))
        return error_set(error, ERROR_CONFLICT,
                         "that subscriber's name has the same hash as another; choose a "
                         "different one");
    struct error refusal;
    if (feeds_may_poll(txn, feed, txn_now(txn), &refusal))
        return true;
    if (refusal.code == ERROR_DOMAIN_BLOCKED)
        return error_set(error, refusal.code, "%s", refusal.detail);
    return !subscription->tentative || error_set(error, ERROR_FETCH_FAILED, "%s", refusal.detail);
}

static bool should_refetch(struct txn *txn, const struct feed *feed)
{
    return txn_now(txn) - feed->poll.last_at > txn_policy(txn)->poll.active_min &&
           feeds_may_poll(txn, feed, txn_now(txn), &(struct error){0});
}

static void subscribe_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct subscribe_command *command = value;
    struct subscription subscription = {
        .subscriber = command->subscriber,
        .url = command->url,
        .private = brings_credentials(&command->changes),
        .account = command->changes.credentials.username,
        .created_at = txn_now(txn),
    };
    struct feed feed = {.url = command->url};
    uint64_t existing = subscription_find(txn, &subscription);
    bool known = !existing && find_feed(txn, &subscription, &command->changes.credentials, &feed);
    if (known)
        existing = confirmed_on(txn, &feed, command->subscriber);
    if (existing) {
        subscribe_again(txn, command, existing, outcome);
        return;
    }
    bool needs_fetch = !feed_is_followed(&feed) || should_refetch(txn, &feed);
    subscription.tentative = command->wait && needs_fetch;
    if (needs_fetch && !command->wait && feed_is_followed(&feed))
        feed_want_poll(&feed, txn_now(txn));
    if (!is_within_quota(txn, command->subscriber, NULL, boost_after(&subscription, &command->changes),
                         &outcome->error) ||
        !may_subscribe(txn, &subscription, &feed, &outcome->error))
        return;

    if (!known) {
        feed = feeds_create(txn, command->url, subscription.private);
        subscription.home = feed.id;
    } else if (!feed.private && subscription.home == feed.id && !string_equal(feed.url, command->url)) {
        addresses_adopt_move(txn, &feed);
    }
    /* Nobody who asked for https is led to http. */
    feed.poll.scheme_guessed = command->scheme_guessed && (!known || feed.poll.scheme_guessed);
    subscription.id = ++txn_totals(txn)->last_subscription;
    change(txn, &subscription, &feed, &command->changes);
    subscription_attach(txn, &feed, &subscription);
    if (!subscription.tentative)
        feed_events_note_subscription(txn, FEED_SUBSCRIBED, &subscription);
    feeds_reconcile(txn, &feed);
    outcome->id = subscription.id;
    outcome->number = SUBSCRIBE_ADDED | (subscription.tentative ? SUBSCRIBE_PENDING : 0);
}

static void subscribe_layout(struct codec *codec, void *value)
{
    struct subscribe_command *command = value;
    codec_string(codec, &command->subscriber);
    codec_string(codec, &command->url);
    codec_part(codec, changes_layout, &command->changes);
    codec_bool(codec, &command->wait);
    codec_bool(codec, &command->keep_existing);
    codec_bool(codec, &command->scheme_guessed);
}

const struct command_type subscribe_command_type = {sizeof(struct subscribe_command), subscribe_layout,
                                                    subscribe_apply};

static void subscription_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct subscription_command *command = value;
    struct subscription before;
    struct feed feed;
    if (!subscription_load(txn, command->id, &before, &feed) || before.tentative) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no subscription %" PRIu64, command->id);
        return;
    }
    if (!is_within_quota(txn, before.subscriber, &before, boost_after(&before, &command->changes),
                         &outcome->error))
        return;
    struct subscription after = before;
    bool has_account = !command->remove && brings_credentials(&command->changes);
    bool going_private = has_account && !before.private;
    if (has_account) {
        after.private = true;
        after.account = command->changes.credentials.username;
        uint64_t twin = subscription_find(txn, &after);
        if (twin && twin != before.id) {
            error_set(&outcome->error, ERROR_CONFLICT, "subscription %" PRIu64 " has this URL and account",
                      twin);
            return;
        }
    }
    outcome->id = before.id;
    if (command->remove || going_private)
        subscription_end(txn, &feed, &before);
    else
        subscription_detach(txn, &feed, &before);
    if (going_private) {
        feeds_reconcile(txn, &feed);
        feed = feeds_create(txn, after.url, true);
        after.home = feed.id;
        after.window_count = 0;
    }
    if (!command->remove) {
        change(txn, &after, &feed, &command->changes);
        subscription_attach(txn, &feed, &after);
    }
    if (going_private)
        feed_events_note_subscription(txn, FEED_SUBSCRIBED, &after);
    feeds_reconcile(txn, &feed);
}

static void subscription_command_layout(struct codec *codec, void *value)
{
    struct subscription_command *command = value;
    codec_u64(codec, &command->id);
    codec_part(codec, changes_layout, &command->changes);
    codec_bool(codec, &command->remove);
}

const struct command_type subscription_command_type = {sizeof(struct subscription_command),
                                                       subscription_command_layout, subscription_apply};
