#include "server/api/feed_json.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "catalog/feed_metadata.h"
#include "catalog/feeds.h"
#include "catalog/queues.h"
#include "catalog/subscriptions.h"
#include "server/api/why.h"
#include "server/http/input.h"
#include "subscriber/hub_choice.h"
#include "subscriber/lease_store.h"

static void write_why(struct buffer *out, const struct why_facts *facts)
{
    struct buffer why = {0};
    why_explain(&why, facts);
    json_put_bytes(out, "why", buffer_bytes(&why));
    buffer_free(&why);
}

static void write_poll(struct buffer *out, const struct why_facts *facts)
{
    const struct feed_poll *poll = &facts->feed->poll;
    json_open_object(out, "poll");
    json_put_string(out, "reason", poll_reason_names[poll->plan.reason]);
    json_put_optional_number(out, "interval_s", (poll->plan.interval + SECOND - 1) / SECOND);
    json_put_time(out, "next_at",
                  poll->plan.next_at ? GREATER(poll->plan.next_at, facts->host_held_until) : 0);
    json_put_time(out, "last_at", poll->last_at);
    json_put_time(out, "last_success_at", poll->last_success_at);
    json_put_optional_number(out, "last_status", poll->last_status);
    json_put_optional(out, "last_error", poll->last_error);
    json_put_optional(out, "last_error_code", poll->last_code ? error_name(poll->last_code) : NULL);
    json_put_time(out, "failing_since", poll->failing_since);
    json_put_string(out, "fetch_url", feed_fetch_url(facts->feed, facts->now));
    json_close_object(out);
}

static const char *first_of(const char *preferred, const char *fallback)
{
    return string_is_empty(preferred) ? fallback : preferred;
}

/* Without a lease, `hub` and `topic` are those that one would be asked for. */
static void write_push(struct buffer *out, struct txn *txn, const struct why_facts *facts)
{
    const struct feed_push *push = &facts->feed->push;
    struct lease lease = {0};
    if (facts->lease) {
        lease = *facts->lease;
    } else {
        struct hub_choices choices = hub_choose(txn_arena(txn), &facts->policy->lease, facts->feed);
        lease.hub = choices.count ? choices.hubs[0] : NULL;
        lease.topic = choices.count ? choices.topic : NULL;
    }
    json_open_object(out, "push");
    json_put_string(out, "state", push_state_names[push->state]);
    json_put_optional(out, "hub", lease.hub);
    json_put_optional(out, "topic", first_of(lease.topic, push->topic_override));
    json_put_bool(out, "overridden", *push->hub_override || *push->topic_override);
    json_put_time(out, "expires_at", lease.expires_at);
    json_put_time(out, "last_push_at", facts->feed->activity.last_push_at);
    json_put_optional(out, "last_error", lease.last_error);
    json_put_optional(out, "why_off", push->state == PUSH_OFF ? push->why_off : NULL);
    json_close_object(out);
}

/* A merged feed shows its target's walk, which is the one that a request for it starts. */
static void write_archive(struct buffer *out, struct txn *txn, const struct feed *feed)
{
    struct feed target;
    if (feed->merged_into && feeds_get(txn, feeds_fetched_for(txn, feed->id), &target))
        feed = &target;
    json_open_object(out, "archive");
    json_put_string(out, "state", archive_state_names[feed->archive.state]);
    json_put_number(out, "pages", (int64_t)feed->archive.pages);
    json_put_optional(out, "last_error", feed->archive.last_error);
    json_close_object(out);
}

void feed_json_open(struct request *request, const char *name, struct txn *txn, const struct feed *feed)
{
    struct buffer *out = &request->out;
    struct lease lease;
    struct why_facts facts = {
        .feed = feed,
        .lease = feed->push.lease && leases_get(txn, feed->push.lease, &lease) ? &lease : NULL,
        .host_held_until = due_queue_held_until(txn, WORK_POLL, feed_host(feed)),
        .policy = txn_policy(txn),
        .now = clock_now(),
        .for_end_user = request->access.subscriber != NULL,
    };
    json_open_object(out, name);
    json_put_id(out, "id", feed->id);
    json_put_string(out, "url", feed->url);
    struct feed_metadata metadata = feed_metadata_get(txn, feed->id);
    metadata_write_json(out, &metadata,
                        METADATA_WITH_NULLS |
                            (argument_bool(request, "extensions", false) ? METADATA_WITH_ON_REQUEST : 0));
    json_put_bool(out, "private", feed->private);
    json_put_number(out, "subscribers", (int64_t)feed->readers.active);
    json_put_number(out, "items", (int64_t)feed->activity.items);
    json_put_number(out, "bytes", GREATER(feed->activity.bytes, 0));
    json_put_time(out, "created_at", feed->created_at);
    json_put_time(out, "last_new_at", feed->activity.last_new_at);
    write_why(out, &facts);
    json_put_optional_number(out, "interval_s", feed->fixed_interval / SECOND);
    if (feed->has_keep)
        json_put_number(out, "keep_days", feed->keep / DAY);
    else
        json_put_null(out, "keep_days");
    json_put_id(out, "merged_into", feed->merged_into);
    write_poll(out, &facts);
    write_push(out, txn, &facts);
    write_archive(out, txn, feed);
}

void feed_json_write(struct request *request, const char *name, struct txn *txn, const struct feed *feed)
{
    feed_json_open(request, name, txn, feed);
    json_close_object(&request->out);
}

void subscription_json_open(struct buffer *out, const struct subscription *subscription)
{
    json_open_object(out, NULL);
    json_put_id(out, "id", subscription->id);
    json_put_string(out, "url", subscription->url);
    json_put_string(out, "subscriber", subscription->subscriber);
    json_put_optional(out, "title", subscription->title);
    json_open_array(out, "tags");
    for (size_t i = 0; i < subscription->tag_count; i++)
        json_put_string(out, NULL, subscription->tags[i]);
    json_close_array(out);
    json_put_bool(out, "boost", subscription->boost);
    json_put_time(out, "created_at", subscription->created_at);
}
