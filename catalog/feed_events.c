#include "catalog/feed_events.h"

#include "catalog/hooks.h"

#include <inttypes.h>

const char *const feed_event_names[FEED_EVENT_KINDS] = {
    [FEED_SUBSCRIBED] = "subscribed", [FEED_UNSUBSCRIBED] = "unsubscribed",
    [FEED_FAILING] = "feed_failing",  [FEED_RECOVERED] = "feed_recovered",
    [FEED_MOVED] = "feed_moved",
};

void feed_events_note_subscription(struct txn *txn, enum feed_event_kind kind,
                                   const struct subscription *subscription)
{
    struct feed_event event = {kind, subscription->feed, .subscriber = subscription->subscriber,
                               .tags = subscription->tags, .tag_count = subscription->tag_count};
    catalog_hooks(txn)->log_feed_event(txn, &event);
}

static void note(struct txn *txn, enum feed_event_kind kind, const struct feed *feed, const char *detail)
{
    struct feed_event event = {kind, feed->id, detail,
                               .merged_into = kind == FEED_MOVED ? feed->merged_into : 0};
    catalog_hooks(txn)->log_feed_event(txn, &event);
}

/* Only a poll makes a feed failing or well again, so the event tells of the present and not of the last look.
 */
static void note_health(struct txn *txn, const struct feed *before, struct feed *feed)
{
    const struct feed_poll *poll = &feed->poll;
    bool was_polled = poll->last_at != before->poll.last_at;
    if (feed->failure_is_announced && !poll->failing_since) {
        feed->failure_is_announced = false;
        if (was_polled && !poll->last_code && !feed->merged_into)
            note(txn, FEED_RECOVERED, feed, NULL);
    } else if (!feed->failure_is_announced && poll->failing_since && was_polled &&
               (poll->last_status == 410 ||
                poll->last_at - poll->failing_since >= txn_policy(txn)->poll.failing_after)) {
        feed->failure_is_announced = true;
        note(txn, FEED_FAILING, feed, poll->last_error);
    }
}

static const char *address_of(const struct feed *feed)
{
    return string_is_empty(feed->poll.permanent_url) ? feed->url : feed->poll.permanent_url;
}

void feed_events_note_change(struct txn *txn, const struct feed *before, struct feed *feed)
{
    if (!before->listed || !feed->listed)
        return;
    note_health(txn, before, feed);
    /* Where the first poll leads is the feed's address, and no move. */
    if (feed->merged_into && feed->merged_into != before->merged_into)
        note(txn, FEED_MOVED, feed,
             arena_format(txn_arena(txn), "merged into feed %" PRIu64, feed->merged_into));
    else if (!feed->merged_into && before->poll.last_success_at &&
             (before->merged_into || !string_equal(address_of(before), address_of(feed))))
        note(txn, FEED_MOVED, feed, address_of(feed));
}
