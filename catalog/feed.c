#include "catalog/feed.h"

#include "base/memory.h"
#include "base/url/url.h"

const char *const poll_reason_names[POLL_REASONS] = {
    [POLL_BLOCKED] = "blocked",
    [POLL_NO_READERS] = "no_readers",
    [POLL_FAILING_YEAR] = "failing_year",
    [POLL_FAILING_MONTH] = "failing_month",
    [POLL_BOOSTED] = "boosted",
    [POLL_PUSH_FALLBACK] = "push_fallback",
    [POLL_PRO] = "pro",
    [POLL_DORMANT_YEAR] = "dormant_year",
    [POLL_DORMANT_MONTH] = "dormant_month",
    [POLL_ACTIVE] = "active",
    [POLL_FIXED] = "fixed",
};

const char *const push_state_names[PUSH_STATES] = {
    [PUSH_NONE] = "none",     [PUSH_OFF] = "off",       [PUSH_PENDING] = "pending", [PUSH_ACTIVE] = "active",
    [PUSH_SILENT] = "silent", [PUSH_DENIED] = "denied", [PUSH_FAILED] = "failed",
};

const char *const archive_state_names[ARCHIVE_STATES] = {
    [ARCHIVE_NONE] = "none",
    [ARCHIVE_RUNNING] = "running",
    [ARCHIVE_DONE] = "done",
    [ARCHIVE_FAILED] = "failed",
};

const char *feed_fetch_url(const struct feed *feed, int64_t now)
{
    if (!string_is_empty(feed->poll.temporary_url) && now < feed->poll.temporary_until)
        return feed->poll.temporary_url;
    return feed_permanent_url(feed);
}

const char *feed_permanent_url(const struct feed *feed)
{
    return string_is_empty(feed->poll.permanent_url) ? feed->url : feed->poll.permanent_url;
}

bool feed_has_address(const struct feed *feed, const char *url)
{
    return string_equal(url, feed->url) || string_equal(url, feed->poll.permanent_url) ||
           string_equal(url, feed->poll.temporary_url);
}

struct bytes feed_host(const struct feed *feed)
{
    int64_t when = feed_is_asked_for(feed) ? 0 : feed->poll.plan.next_at;
    return url_host(feed_fetch_url(feed, when));
}

bool feed_was_read(const struct feed *feed)
{
    return feed->kind != DOCUMENT_ANY;
}

bool feed_is_followed(const struct feed *feed)
{
    return feed->poll.last_success_at && !feed->poll.backfill && feed->readers.active &&
           feed->readers.subscriptions > feed->readers.tentative;
}

bool feed_is_asked_for(const struct feed *feed)
{
    return feed->poll.asked > feed->poll.served || feed->readers.tentative;
}

void feed_want_poll(struct feed *feed, int64_t when)
{
    if (!feed->poll.wanted_at || when < feed->poll.wanted_at)
        feed->poll.wanted_at = when;
}

void feed_forget_validators(struct feed *feed)
{
    feed->poll.etag = feed->poll.last_modified = "";
    feed->poll.body_hash = 0;
}

void feed_note_item(struct feed_activity *activity, int64_t published, bool backfill, int64_t now)
{
    if (activity->newest_date > now) /* a wrong clock wrote it */
        activity->newest_date = activity->usual_gap = 0;
    activity->last_new_at = LESSER(activity->last_new_at, now);
    int64_t date = published > 0 && published < now ? published : now;
    if (date > activity->newest_date) {
        int64_t gap = date - activity->newest_date;
        if (activity->newest_date)
            activity->usual_gap = activity->usual_gap ? (3 * activity->usual_gap + gap) / 4 : gap;
        activity->newest_date = date;
    }
    activity->last_new_at = GREATER(activity->last_new_at, backfill ? date : now);
}

bool credentials_are_set(const struct credentials *credentials)
{
    return !string_is_empty(credentials->username) || !string_is_empty(credentials->password) ||
           credentials->header_count;
}

bool credentials_equal(const struct credentials *a, const struct credentials *b)
{
    bool equal = string_equal(a->username, b->username) && string_equal(a->password, b->password) &&
                 a->header_count == b->header_count;
    for (size_t i = 0; equal && i < a->header_count; i++)
        equal = string_equal(a->headers[i], b->headers[i]);
    return equal;
}

void feed_prompt_poll(const struct poll_policy *policy, struct feed *feed, int64_t now)
{
    struct feed_poll *poll = &feed->poll;
    if (poll->prompted_at <= now)
        poll->prompted_at = poll->prompted_at ? GREATER(now, poll->prompted_at + policy->push_poll_gap) : now;
    feed_want_poll(feed, poll->prompted_at);
}
