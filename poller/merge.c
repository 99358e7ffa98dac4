#include "poller/merge.h"

#include "base/url/url.h"
#include "catalog/addresses.h"
#include "catalog/feed_archive.h"
#include "catalog/feeds.h"
#include "catalog/subscriptions.h"
#include "catalog/trees.h"
#include "items/handover.h"

/* A private feed merges only with another of its subscriber's. */
static struct feed_seeker seeker_of(struct txn *txn, const struct feed *feed)
{
    struct row row;
    struct feed_seeker seeker = {.credentials = feed->private ? &feed->credentials : NULL,
                                 .except = feed->id};
    if (feed->private && tree_seek(txn, &feed_subscriptions_tree, KEY(feed->id), sizeof feed->id, &row))
        seeker.subscriber = key_number(row.key, 1);
    return seeker;
}

bool merge_find_target(struct txn *txn, const struct feed *feed, const struct poll_redirects *redirects,
                       struct feed *target)
{
    struct feed_seeker seeker = seeker_of(txn, feed);
    /* The furthest along wins: those before it will merge into it too. */
    for (size_t i = redirects->permanent_count; i > 0; i--) {
        const char *url = redirects->permanent[i - 1];
        if (string_equal(url, feed->url))
            return false;
        if (addresses_find_feed(txn, url, &seeker, target) && !target->merged_into && target->readers.active)
            return true;
    }
    if (!*redirects->link)
        return feed->private && addresses_find_feed(txn, feed->url, &seeker, target);
    /* A page has nothing of its own to keep, so it gives way even to a feed that nobody reads. */
    return addresses_find_feed(txn, redirects->link, &seeker, target) &&
           feeds_get(txn, feeds_fetched_for(txn, target->id), target) && target->id != feed->id;
}

/* Whether a page's link or a permanent redirect led the poll to that address. */
static bool led_to(const struct poll_redirects *redirects, const char *url)
{
    for (size_t i = 0; i < redirects->permanent_count; i++)
        if (string_equal(redirects->permanent[i], url))
            return true;
    return string_equal(redirects->link, url);
}

bool merge_reached_target(const struct feed *feed, const struct poll_redirects *redirects,
                          const struct feed *target)
{
    const char *address = feed_permanent_url(target);
    return led_to(redirects, address) || (!*redirects->link && string_equal(feed->url, address));
}

bool merge_may_adopt(struct txn *txn, const struct feed *feed, const char *link)
{
    /* Credentials go to the origin of the feed's URL, which a page must not be able to change. */
    return feed->private ? url_same_origin(feed->url, link) : !feeds_find(txn, link);
}

void merge_prepare_target(struct txn *txn, struct feed *target, const struct poll_redirects *redirects)
{
    const char *moved_to = target->poll.permanent_url;
    if (!target->private && *moved_to && led_to(redirects, moved_to) && !led_to(redirects, target->url) &&
        !feeds_find(txn, moved_to))
        addresses_adopt_move(txn, target);
}

static void hand_over(struct txn *txn, struct feed *feed, enum handover_kind kind)
{
    feed->handover = kind;
    feeds_reconcile(txn, feed);
    handover_begin(txn, feed->id);
    if (!feeds_get(txn, feed->id, feed)) /* it was never listed, and has nothing left */
        *feed = (struct feed){0};
}

void merge_into(struct txn *txn, struct feed *feed, uint64_t target)
{
    /* If it is ever polled again, it is to see what its own address serves. */
    feed->poll.permanent_url = feed->poll.temporary_url = feed->poll.announced_url = "";
    feed->poll.moves = 0;
    feed_forget_validators(feed);
    archive_pass_on(txn, feed, target);
    if (feed->merged_into == target && !feed->readers.subscriptions)
        return;
    feed->merged_into = target;
    hand_over(txn, feed, HANDOVER_MERGING);
}

void merge_undo(struct txn *txn, struct feed *feed)
{
    feed->listed = true; /* it is about to inherit, and only erasure undoes that */
    hand_over(txn, feed, HANDOVER_UNDOING);
}

/* The job's argument is the target, and its key the last feed that was looked at. */
static bool merge_next_moved_feed(struct txn *txn, struct job *job)
{
    struct feed target, feed;
    if (!feeds_get(txn, job->argument, &target) || target.merged_into || !feed_is_followed(&target) ||
        !feeds_get(txn, feeds_next_with_url(txn, target.url, key_number(key_bytes(&job->next_key), 0)),
                   &feed))
        return false;
    job->next_key.size = 0;
    key_add(&job->next_key, KEY(feed.id));
    if (feed.id != target.id && !feed.private && !feed.merged_into && feed_is_followed(&feed)) {
        merge_into(txn, &feed, target.id);
        job->extra_steps += JOB_STEPS / 4;
    }
    return true;
}

const struct job_type merge_moved_feeds_job = {merge_next_moved_feed};

void merge_moved_feeds(struct txn *txn, const struct feed *target)
{
    uint64_t first = target->private ? 0 : feeds_next_with_url(txn, target->url, 0);
    if (first && (first != target->id || feeds_next_with_url(txn, target->url, first)))
        jobs_add(txn, &merge_moved_feeds_job, NO_KEY, target->id);
}

/* The job's rows are the target's subscriptions. */
static bool try_next_original(struct txn *txn, struct job *job)
{
    uint64_t id;
    struct subscription subscription;
    struct feed original;
    if (!job_next_row(txn, job, &feed_subscriptions_tree, &id))
        return false;
    if (subscriptions_get(txn, id, &subscription) && subscription.home != subscription.feed &&
        feeds_get(txn, subscription.home, &original) && original.merged_into == subscription.feed &&
        !original.private && !feed_is_asked_for(&original)) {
        original.poll.asked++;
        feeds_reconcile(txn, &original);
    }
    return true;
}

const struct job_type try_originals_job = {try_next_original};

void merge_try_originals(struct txn *txn, uint64_t target)
{
    if (feeds_next_merged_into(txn, target, 0))
        jobs_add(txn, &try_originals_job, KEY(target), 0);
}
