#include "server/api/why.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>

#define ASK_THE_OPERATOR "Only the operator of this service can change that."

/* Times are told by the clock and not as "in 5 minutes", so that the text stays true when it is pasted into
 * a ticket: "14:05 UTC" today, else "2026-03-05 14:05 UTC". */
static void add_time(struct buffer *out, const char *before, int64_t instant, const struct why_facts *facts)
{
    struct buffer stamp = {0};
    clock_format(&stamp, instant);
    buffer_add_string(out, before);
    if (instant / DAY != facts->now / DAY)
        buffer_format(out, "%.10s ", stamp.data);
    buffer_format(out, "%.5s UTC", stamp.data + strlen("2026-03-05T"));
    buffer_free(&stamp);
}

static void add_duration(struct buffer *out, const char *before, int64_t duration)
{
    buffer_add_string(out, before);
    clock_format_duration(out, duration);
}

/* Ends a sentence, with what someone else said about it if they said anything. */
static void end_sentence(struct buffer *out, struct bytes cause)
{
    struct bytes text = bytes_trim(cause);
    if (text.size)
        buffer_format(out, ": %.*s", BYTES_FORMAT(text));
    if (!text.size || !strchr(".!?", text.data[text.size - 1]))
        buffer_add_char(out, '.');
}

/* For advice that only the operator can follow. */
static const char *advise(const struct why_facts *facts, const char *advice)
{
    return facts->for_end_user ? ASK_THE_OPERATOR : advice;
}

static void explain_block(struct buffer *out, const struct why_facts *facts)
{
    buffer_format(out, "It is not fetched, because its domain is blocked. %s",
                  advise(facts, "To follow it again, lift the block that covers "));
    if (!facts->for_end_user)
        buffer_format(out, "%.*s under /v1/domains.", BYTES_FORMAT(feed_host(facts->feed)));
}

/* Explains a feed that is not fetched at all. False for any other. */
static bool explain_standstill(struct buffer *out, const struct why_facts *facts)
{
    const struct feed *feed = facts->feed;
    if (feed->merged_into)
        buffer_format(out,
                      "It redirects permanently to feed %" PRIu64 ", so it was merged into that one. Its "
                      "subscriptions moved there, and new items arrive there; its old items stay here.",
                      feed->merged_into);
    else if (feed->poll.plan.reason == POLL_BLOCKED)
        explain_block(out, facts);
    else if (feed->poll.plan.reason != POLL_NO_READERS)
        return false;
    else if (feed->readers.subscriptions > feed->readers.tentative)
        buffer_format(out, "It is not fetched, because none of its subscribers is active. %s",
                      advise(facts, "Make one active, or subscribe to it, to follow it again."));
    else
        buffer_add_string(out, "It is not fetched, because it has no subscribers. Its items stay; subscribe "
                               "to it to follow it again.");
    return true;
}

static void add_interval(struct buffer *out, int64_t interval)
{
    if (interval == MINUTE || interval == HOUR || interval == DAY)
        buffer_format(out, "every %s", interval == DAY ? "day" : interval == HOUR ? "hour" : "minute");
    else
        add_duration(out, "every ", interval);
}

static void explain_pace(struct buffer *out, const struct why_facts *facts)
{
    const struct poll_policy *policy = &facts->policy->poll;
    const struct {
        const char *words;
        int64_t span;
    } reasons[POLL_REASONS] = {
        [POLL_FAILING_YEAR] = {", because it has been failing for over ", policy->year},
        [POLL_FAILING_MONTH] = {", because it has been failing for over ", policy->month},
        [POLL_BOOSTED] = {", because a subscriber boosted it", 0},
        [POLL_PRO] = {", because it has a pro or team subscriber", 0},
        [POLL_DORMANT_YEAR] = {", because it is dormant, with nothing new for over ", policy->year},
        [POLL_DORMANT_MONTH] = {", because it is dormant, with nothing new for over ", policy->month},
        [POLL_ACTIVE] = {", a pace that follows how often it publishes", 0},
        [POLL_FIXED] = {", a pace that an admin has fixed", 0},
    };
    const struct feed *feed = facts->feed;
    enum poll_reason reason = feed->poll.plan.reason;

    bool pushed = feed->push.state == PUSH_ACTIVE;
    buffer_add_string(out, pushed ? "Its hub pushes new items; it is also polled " : "It is polled ");
    add_interval(out, feed->poll.plan.interval);
    buffer_add_string(out, reasons[reason].words);
    if (reasons[reason].span)
        clock_format_duration(out, reasons[reason].span);
    buffer_add_char(out, '.');

    if (reason == POLL_DORMANT_YEAR || reason == POLL_DORMANT_MONTH)
        buffer_add_string(out, " A new item restores its usual pace; boost it if that must not wait.");
}

static void explain_next_poll(struct buffer *out, const struct why_facts *facts)
{
    const struct feed_poll *poll = &facts->feed->poll;
    int64_t wait_until = GREATER(facts->host_held_until, poll->retry_at);
    int64_t next_at = feed_is_asked_for(facts->feed) ? facts->now : poll->plan.next_at;

    if (wait_until > facts->now) {
        if (facts->host_held_until >= poll->retry_at)
            buffer_format(out, " Its host, %.*s, asked for all requests to wait",
                          BYTES_FORMAT(feed_host(facts->feed)));
        else
            buffer_add_string(out, " Its server asked for this feed to wait");
        add_time(out, " until ", wait_until, facts);
        buffer_add_string(out, " (Retry-After), and even a refresh is refused until then.");
        next_at = GREATER(next_at, wait_until);
    }

    buffer_add_string(out, poll->last_at ? " The next poll is" : " It has not been fetched yet; that is");
    if (next_at <= facts->now)
        buffer_add_string(out, " due now, as soon as its host's limits allow");
    else
        add_time(out, " at ", next_at, facts);
    buffer_add_char(out, '.');
}

static void explain_redirect(struct buffer *out, const struct why_facts *facts)
{
    const struct feed *feed = facts->feed;
    const char *url = feed_fetch_url(feed, facts->now);
    if (string_equal(url, feed->url))
        return;
    if (string_equal(url, feed->poll.permanent_url)) {
        buffer_format(out, " It has moved, and is fetched from %s instead.", url);
        return;
    }
    buffer_format(out, " It redirects for now, and is fetched from %s", url);
    add_time(out, " until ", feed->poll.temporary_until, facts);
    buffer_add_char(out, '.');
}

/* What to do about a failed poll. The first row that fits; ERROR_NONE and 0 fit anything. */
static const struct remedy {
    enum error_code code;
    int64_t status_from, status_to;
    const char *advice;
    const char *private_advice;  /* in its place, for a feed with credentials */
    const char *end_user_advice; /* in its place, if only the operator can follow it */
} remedies[] = {
    {ERROR_ADDRESS_REFUSED, .advice = "If that address is meant to be reached, list it in allow-net.",
     .end_user_advice = ASK_THE_OPERATOR},
    {ERROR_DOMAIN_BLOCKED, .advice = "It leads into a blocked domain; see the rules under /v1/domains.",
     .end_user_advice = ASK_THE_OPERATOR},
    {ERROR_TOO_LARGE, .advice = "Raise that limit, or ask the publisher for a smaller feed.",
     .end_user_advice = "Ask the publisher for a smaller feed."},
    {.status_from = 401,
     .status_to = 401,
     .advice = "It needs credentials: subscribe to it with auth.",
     .private_advice = "Check the credentials in its subscription's auth."},
    {.status_from = 403,
     .status_to = 403,
     .advice = "Ask the publisher to let this fetcher in, or give its domain a browser user agent under "
               "/v1/domains.",
     .end_user_advice = "Ask the publisher to let this fetcher in.",
     .private_advice = "Check the credentials in its subscription's auth."},
    {.status_from = 404,
     .status_to = 404,
     .advice = "Look on the site for the feed's new address, and subscribe to that."},
    {.status_from = 410,
     .status_to = 410,
     .advice = "The publisher has withdrawn it: remove the subscription, or look for a successor."},
    {.status_from = 429,
     .status_to = 429,
     .advice = "If that keeps happening, lower its domain's rate under /v1/domains.",
     .end_user_advice = "Polling goes on, so there is nothing to do."},
    {.status_from = 500,
     .status_to = 599,
     .advice = "The fault is at the publisher's end; polling goes on, so there is nothing to do."},
    {ERROR_NOT_A_FEED,
     .advice = "Open its address to see what is served instead; nothing stored was changed."},
    {.advice = "Check that its address answers from this machine, then refresh it; polling goes on anyway.",
     .end_user_advice = "Check that its address opens in a browser; polling goes on anyway."},
};

static const char *advice_for(const struct why_facts *facts)
{
    const struct feed *feed = facts->feed;
    if (feed->poll.crash_failures)
        return advise(facts, "Its polls back off; give the server more memory, then refresh it.");
    const struct remedy *row = remedies;
    int64_t status = feed->poll.last_status;
    while ((row->code && row->code != feed->poll.last_code) ||
           (row->status_from && (status < row->status_from || status > row->status_to)))
        row++;
    if (feed->private && row->private_advice)
        return row->private_advice;
    return facts->for_end_user && row->end_user_advice ? row->end_user_advice : row->advice;
}

/* An error names its cause and then, after one of these, the setting or route that would lift it. */
static struct bytes without_remedy(struct bytes error)
{
    static const char *const openings[] = {"; start with --", "; an admin can", " (--"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        const char *found = bytes_find(error, bytes_of(openings[i]));
        if (found)
            error.size = (size_t)(found - error.data);
    }
    return error;
}

static void explain_poll_failure(struct buffer *out, const struct why_facts *facts)
{
    const struct feed_poll *poll = &facts->feed->poll;
    if (string_is_empty(poll->last_error))
        return;
    if (poll->failing_since && poll->failing_since < poll->last_at) {
        add_time(out, "Every poll since ", poll->failing_since, facts);
        add_time(out, " has failed, the last at ", poll->last_at, facts);
    } else {
        add_time(out, "The last poll failed, at ", poll->last_at, facts);
    }
    struct bytes error = bytes_of(poll->last_error);
    end_sentence(out, facts->for_end_user ? without_remedy(error) : error);
    buffer_format(out, " %s ", advice_for(facts));
}

static void explain_no_lease(struct buffer *out, const struct why_facts *facts)
{
    const struct feed *feed = facts->feed;
    if (feed->private)
        buffer_add_string(out, " It has credentials, so it is private and never named to a hub.");
    else if (feed->push.state == PUSH_NONE && feed->poll.last_success_at)
        buffer_add_string(out, " It names no hub, so nothing is pushed.");

    if (string_is_empty(facts->policy->lease.public_url))
        buffer_add_string(
            out, facts->for_end_user
                     ? " This server only polls."
                     : " This server has no public-url, so it only polls; set one to let hubs push.");
    else if (feed->push.state == PUSH_OFF && !feed->private)
        buffer_format(out, " %s", feed->push.why_off);
}

static void explain_active_lease(struct buffer *out, const struct lease *lease, const struct feed *feed)
{
    if (lease->without_secret)
        buffer_add_string(out, " The hub takes no secret, so each push only causes a poll.");
    else if (lease_is_exposed(lease, feed))
        buffer_add_string(out, " The hub was reached over plain http, where its secret could be read, so "
                               "each push only causes a poll.");
    if (!string_is_empty(lease->last_error)) {
        buffer_add_string(out, " The lease holds, but there was trouble with the hub");
        end_sentence(out, bytes_of(lease->last_error));
    }
}

static const struct lease_story {
    const char *state; /* follows "Its hub, URL," */
    const char *advice;
    bool for_operator; /* an end user cannot follow it */
} lease_stories[PUSH_STATES] = {
    [PUSH_PENDING] = {"has yet to confirm the subscription", "Polling covers the feed meanwhile.", false},
    [PUSH_SILENT] = {"is silent",
                     "Its next push makes it active again; if none comes, the publisher may not "
                     "be telling the hub about new items.",
                     false},
    [PUSH_DENIED] = {"denied the subscription",
                     "Polling covers the feed meanwhile; an admin can give it another hub or topic.", true},
    [PUSH_FAILED] = {"could not be subscribed to",
                     "Polling covers the feed meanwhile. If no hub works, run `tidings check` to see whether "
                     "public-url leads to this server.",
                     true},
};

static void explain_lease(struct buffer *out, const struct why_facts *facts)
{
    const struct lease *lease = facts->lease;
    const struct lease_story *story = &lease_stories[lease->state];
    buffer_format(out, " Its hub, %s, %s", lease->hub, story->state);
    end_sentence(out, bytes_of(lease->last_error));
    if (lease->next_at > facts->now) {
        bool awaited = lease->phase == LEASE_AWAITING;
        add_time(out, awaited ? " The hub must verify by " : " The hub is asked again at ", lease->next_at,
                 facts);
        buffer_add_char(out, '.');
    }
    buffer_format(out, " %s",
                  facts->for_end_user && story->for_operator ? lease_stories[PUSH_PENDING].advice
                                                             : story->advice);
}

void why_explain(struct buffer *out, const struct why_facts *facts)
{
    if (explain_standstill(out, facts))
        return;
    const struct lease *lease = facts->lease && !lease_is_given_up(facts->lease) ? facts->lease : NULL;
    explain_poll_failure(out, facts);
    explain_pace(out, facts);
    if (!lease)
        explain_no_lease(out, facts);
    explain_next_poll(out, facts);
    explain_redirect(out, facts);
    if (lease && lease->state == PUSH_ACTIVE)
        explain_active_lease(out, lease, facts->feed);
    else if (lease)
        explain_lease(out, facts);
}
