#include "poller/merge.h"

#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "items/twins.h"

static bool find_by_url(struct txn *txn, const char *url, struct feed *feed)
{
    uint64_t id = feeds_find(txn, url);
    return id && feeds_get(txn, id, feed);
}

bool merge_find_target(struct txn *txn, const struct feed *feed, const struct poll_redirects *redirects,
                       struct feed *target)
{
    if (feed->private)
        return false;
    /* The furthest along wins: those before it will merge into it too. */
    for (size_t i = redirects->permanent_count; i > 0; i--) {
        if (!find_by_url(txn, redirects->permanent[i - 1], target))
            continue;
        if (target->id == feed->id)
            return false;
        if (!target->merged_into && target->readers.active)
            return true;
    }
    /* A page has nothing of its own to keep, so it gives way even to a feed that nobody reads. */
    return *redirects->link && find_by_url(txn, redirects->link, target) &&
           (!target->merged_into || feeds_get(txn, target->merged_into, target)) && target->id != feed->id;
}

bool merge_may_adopt(struct txn *txn, const struct feed *feed, const char *link)
{
    /* Credentials go to the origin of the feed's URL, which a page must not be able to change. */
    return feed->private ? url_same_origin(feed->url, link) : !feeds_find(txn, link);
}

void merge_into(struct txn *txn, struct feed *feed, struct feed *target)
{
    if (feed->merged_into == target->id)
        return;
    twins_merge(txn, feed, target->id);
    subscriptions_move(txn, feed, target, 0);
    feed->merged_into = target->id;
    windows_follow_merge(txn, feed);
    if (target->poll.failing_since) /* its address has just served a feed */
        feed_want_poll(target, txn_now(txn));
    feeds_reconcile(txn, target);

    struct feed earlier;
    for (uint64_t id = 0; (id = feeds_next_merged_into(txn, feed->id, id)) && feeds_get(txn, id, &earlier);) {
        earlier.merged_into = target->id;
        feeds_reconcile(txn, &earlier);
    }
}

void merge_undo(struct txn *txn, struct feed *feed)
{
    struct feed target;
    if (feeds_get(txn, feed->merged_into, &target)) {
        subscriptions_move(txn, &target, feed, feed->id);
        feeds_reconcile(txn, &target);
        /* Its readers have been kept up to date, so what it lists now is news to them. */
        feed->poll.backfill = !feed->readers.active;
    }
    feed->merged_into = 0;
}

void merge_try_originals(struct txn *txn, uint64_t target)
{
    if (!feeds_next_merged_into(txn, target, 0))
        return;
    size_t count;
    const uint64_t *ids = subscriptions_of_feed(txn, target, NULL, &count);
    for (size_t i = 0; i < count; i++) {
        struct subscription subscription;
        struct feed original;
        if (subscriptions_get(txn, ids[i], &subscription) && subscription.home != target &&
            feeds_get(txn, subscription.home, &original) && original.merged_into == target &&
            !feed_is_asked_for(&original)) {
            original.poll.asked++;
            feeds_reconcile(txn, &original);
        }
    }
}
