/* Polls that someone waits for: asking for one, and giving up when none can be made. */
#include "catalog/feeds.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/notice.h"
#include "catalog/queues.h"
#include "catalog/subscriptions.h"

#include <inttypes.h>

bool feeds_may_poll(struct txn *txn, const struct feed *feed, int64_t now, struct error *error)
{
    struct domain rule = domains_rule(txn, url_host(feed->url));
    if (rule.blocked)
        return error_set(error, ERROR_DOMAIN_BLOCKED,
                         "the domain %s is blocked; DELETE /v1/domains/%s lifts that", rule.name, rule.name);

    struct bytes host = url_host(feed_fetch_url(feed, now));
    int64_t until = GREATER(feed->poll.retry_at, due_queue_held_until(txn, WORK_POLL, host));
    if (until <= now)
        return true;
    struct buffer time = {0};
    clock_format(&time, until);
    error_set(error, ERROR_TOLD_TO_WAIT, "%.*s asked not to be fetched before %s (Retry-After)",
              BYTES_FORMAT(host), buffer_string(&time));
    buffer_free(&time);
    return false;
}

void feeds_refuse_waiters(struct txn *txn, struct feed *feed, const struct error *error)
{
    if (feed->poll.served < feed->poll.asked) {
        feed->poll.served = feed->poll.asked;
        notice_send(txn, &(struct notice){NOTICE_SERVED, .feed = feed->id, .ticket = feed->poll.served,
                                          .error = error});
    }
    subscriptions_resolve(txn, feed, error);
}

void feeds_hold_host(struct txn *txn, struct bytes host, int64_t until)
{
    due_queue_hold(txn, WORK_POLL, host, until);
    due_queue_hold(txn, WORK_SLOW_POLL, host, until);
    struct host_queue queue = {.kind = WORK_POLL, .hash = bytes_hash(host, 0)};
    for (struct work work = {0}; due_queue_next_work(txn, &queue, &work) && work.due_at == DUE_AT_ONCE;)
        feeds_reconcile_stored(txn, work.id);
}

static void refresh_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct refresh_command *)value)->feed);
}

static void refresh_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct refresh_command *command = value;
    struct feed feed;
    if (!feeds_get(txn, command->feed, &feed) ||
        (feed.merged_into && !feeds_get(txn, feed.merged_into, &feed))) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no feed %" PRIu64, command->feed);
        return;
    }
    if (!feeds_may_poll(txn, &feed, txn_now(txn), &outcome->error))
        return;
    outcome->id = feed.id;
    outcome->number = ++feed.poll.asked;
    feeds_reconcile(txn, &feed);
}

const struct command_type refresh_command_type = {sizeof(struct refresh_command), refresh_layout,
                                                  refresh_apply};

static void id_layout(struct codec *codec, void *id)
{
    codec_u64(codec, id);
}

static void ping_layout(struct codec *codec, void *value)
{
    struct ping_command *command = value;
    CODEC_ARRAY(codec, command->feeds, command->count, id_layout);
}

static void ping_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct ping_command *command = value;
    struct feed feed;
    (void)outcome;
    for (size_t i = 0; i < command->count; i++)
        if (feeds_get(txn, command->feeds[i], &feed)) {
            feed_want_poll(&feed, txn_now(txn));
            feeds_reconcile(txn, &feed);
        }
}

const struct command_type ping_command_type = {sizeof(struct ping_command), ping_layout, ping_apply};
