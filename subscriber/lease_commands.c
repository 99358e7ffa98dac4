/* Runs lease_step() on stored leases, and keeps each feed's lease in line with the feed. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "catalog/queues.h"
#include "catalog/totals.h"
#include "storage/tree.h"
#include "subscriber/hub.h"
#include "subscriber/leases.h"

/* How much each feed lengthens the time over which all are subscribed again. */
#define SPREAD_PER_FEED (SECOND / 10)

/* What a feed should have: a lease at one of these hubs, or if there are none, this state. */
struct wish {
    struct hub_choices choices;
    enum push_state state;
    const char *why;
};

static const char *why_off(struct txn *txn, const struct feed *feed)
{
    if (string_is_empty(txn_policy(txn)->lease.public_url))
        return "No public URL is set, so hubs cannot reach this server.";
    if (feed->blocked)
        return "Its domain is blocked.";
    if (!feed->readers.active || feed->readers.subscriptions == feed->readers.tentative)
        return "It has no active subscriber.";
    return NULL;
}

static struct wish wish_of(struct txn *txn, const struct feed *feed)
{
    if (feed->private)
        return (struct wish){.state = PUSH_OFF, .why = "It has credentials, so it is never named to a hub."};
    struct hub_choices named = hub_choose(txn_arena(txn), &txn_policy(txn)->lease, feed);
    if (!named.count)
        return (struct wish){.state = PUSH_NONE, .why = "It names no hub."};
    struct wish wish = {.choices.topic = named.topic, .state = PUSH_OFF, .why = why_off(txn, feed)};
    if (wish.why)
        return wish;

    for (size_t i = 0; i < named.count; i++)
        if (!domains_rule(txn, url_host(named.hubs[i])).blocked)
            wish.choices.hubs[wish.choices.count++] = named.hubs[i];
    wish.why = wish.choices.count ? "The feed has another hub or topic now." : "Its hub's domain is blocked.";
    return wish;
}

/* The count of choices if it is not among them. */
static size_t hub_position(const struct hub_choices *choices, const char *hub)
{
    size_t position = 0;
    while (position < choices->count && !string_equal(choices->hubs[position], hub))
        position++;
    return position;
}

static void open_lease(struct txn *txn, struct feed *feed, struct lease *lease)
{
    struct lease_randomness random;
    txn_random(txn, &random, sizeof random);
    lease_name(txn_arena(txn), lease, ++txn_totals(txn)->last_lease, &random);
    leases_put(txn, NULL, lease);
    feed->push.lease = lease->id;
}

/* The one place where a stored lease changes. Each step goes to the feed's history, and so to the log. */
static struct lease_result run(struct txn *txn, struct feed *feed, struct lease *lease,
                               struct lease_event event)
{
    int64_t now = txn_now(txn);
    struct error ignored;
    event.chance = txn_random_below(txn, LEASE_CHANCES);
    event.last_push_at = feed->activity.last_push_at;
    event.last_poll_at = feed->poll.last_at;
    event.may_poll = event.kind == LEASE_ON_TIMER && feeds_may_poll(txn, feed, now, &ignored);

    struct lease before = *lease;
    struct lease_result result = lease_step(txn_arena(txn), &txn_policy(txn)->lease, lease, &event, now);
    if (result.changed)
        leases_put(txn, &before, result.ended ? NULL : lease);
    if (result.why)
        history_add(
            txn, feed->id,
            (struct history_entry){.outcome = result.outcome, .status = event.status, .detail = result.why});
    if (result.poll)
        feed_want_poll(feed, now);
    return result;
}

static void give_up(struct txn *txn, struct feed *feed, struct lease *lease, const char *why)
{
    run(txn, feed, lease, (struct lease_event){.kind = LEASE_ON_GIVE_UP, .text = bytes_of(why)});
    feed->push.lease = 0;
}

static void move_on(struct txn *txn, struct feed *feed, struct lease *lease)
{
    struct hub_choices choices = wish_of(txn, feed).choices;
    if (choices.count < 2)
        return;
    size_t next = (hub_position(&choices, lease->hub) + 1) % choices.count;
    struct lease successor = lease_successor(lease, choices.hubs[next]);
    give_up(txn, feed, lease, "The feed's next hub gets its turn.");
    open_lease(txn, feed, &successor);
}

static void follow_public_url(struct txn *txn, struct feed *feed, struct lease *lease)
{
    int64_t spread = LESSER((int64_t)txn_totals(txn)->feeds * SPREAD_PER_FEED, txn_policy(txn)->lease.spread);
    int64_t delay = (int64_t)txn_random_below(txn, (uint64_t)spread + 1);
    run(txn, feed, lease,
        (struct lease_event){.kind = LEASE_ON_PUBLIC_URL, .retry_at = txn_now(txn) + delay});
}

static bool wanted_lease(struct txn *txn, const struct feed *feed, struct lease *lease)
{
    if (!feed->push.lease)
        return false;
    bool found = leases_get(txn, feed->push.lease, lease);
    if (!found)
        txn_fail(txn, "a feed's lease is missing");
    return found;
}

void leases_reconcile(struct txn *txn, struct feed *feed)
{
    const char *public_url = txn_policy(txn)->lease.public_url;
    struct wish wish = wish_of(txn, feed);
    const struct hub_choices *choices = &wish.choices;
    struct lease lease = {0};

    if (wanted_lease(txn, feed, &lease) &&
        (hub_position(choices, lease.hub) == choices->count || !string_equal(lease.topic, choices->topic)))
        give_up(txn, feed, &lease, wish.why);

    if (!choices->count) {
        feed->push.state = wish.state;
        feed->push.why_off = wish.state == PUSH_OFF ? wish.why : "";
        return;
    }
    if (!feed->push.lease) {
        lease = (struct lease){.feed = feed->id,
                               .state = PUSH_PENDING,
                               .phase = LEASE_QUEUED,
                               .hub = choices->hubs[0],
                               .topic = choices->topic,
                               .public_url = public_url,
                               .next_at = txn_now(txn),
                               .hub_count = choices->count};
        open_lease(txn, feed, &lease);
    }
    if (lease.hub_count != choices->count) {
        struct lease before = lease;
        lease.hub_count = choices->count;
        leases_put(txn, &before, &lease);
    }
    if (!string_equal(lease.public_url, public_url))
        follow_public_url(txn, feed, &lease);
    feed->push.state = lease.state;
    feed->push.why_off = "";
}

void leases_note_poll(struct txn *txn, struct feed *feed, bool found_new)
{
    struct lease lease;
    if (wanted_lease(txn, feed, &lease))
        run(txn, feed, &lease, (struct lease_event){.kind = LEASE_ON_POLL, .found_new = found_new});
}

void leases_note_push(struct txn *txn, struct feed *feed)
{
    struct lease lease;
    if (wanted_lease(txn, feed, &lease))
        run(txn, feed, &lease, (struct lease_event){.kind = LEASE_ON_PUSH});
}

static void lease_command_layout(struct codec *codec, void *value)
{
    struct lease_command *command = value;
    codec_u64(codec, &command->lease);
    CODEC_ENUM(codec, command->event.kind, LEASE_EVENT_KINDS);
    codec_i64(codec, &command->event.status);
    codec_i64(codec, &command->event.retry_at);
    codec_u64(codec, &command->event.seconds);
    codec_string(codec, &command->event.topic);
    codec_bytes(codec, &command->event.text);
}

/* These two statuses speak of the hub and not of one topic, so all its leases wait. */
static void hold_if_overloaded(struct txn *txn, const struct lease *lease, const struct lease_event *event)
{
    int64_t until = event->status == 429 || event->status == 503 ? event->retry_at : 0;
    if (event->status == 429 && !until)
        until = txn_now(txn) + txn_policy(txn)->lease.retry_first;
    if (until > txn_now(txn))
        due_queue_hold(txn, WORK_HUB, url_authority(lease->hub), until);
}

static void lease_command_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct lease_command *command = value;
    const struct lease_event *event = &command->event;
    struct lease lease;
    struct feed feed;
    if (!leases_get(txn, command->lease, &lease) || !feeds_get(txn, lease.feed, &feed)) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such subscription");
        return;
    }
    struct lease_result result = run(txn, &feed, &lease, *event);
    if (result.refused) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "that topic and mode are not wanted");
        return;
    }
    hold_if_overloaded(txn, &lease, event);
    if (result.move_on)
        move_on(txn, &feed, &lease);
    feeds_reconcile(txn, &feed);
}

const struct command_type lease_command_type = {sizeof(struct lease_command), lease_command_layout,
                                                lease_command_apply};

static void hub_override_layout(struct codec *codec, void *value)
{
    struct hub_override_command *command = value;
    codec_u64(codec, &command->feed);
    codec_bool(codec, &command->has_hub);
    codec_bool(codec, &command->has_topic);
    codec_string(codec, &command->hub);
    codec_string(codec, &command->topic);
}

static void hub_override_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct hub_override_command *command = value;
    struct feed feed;
    if (!feeds_get(txn, command->feed, &feed) || !feed.listed) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such feed");
        return;
    }
    if (feed.private) {
        error_set(&outcome->error, ERROR_CONFLICT, "a feed with credentials is never named to a hub");
        return;
    }
    if (command->has_hub)
        feed.push.hub_override = command->hub;
    if (command->has_topic)
        feed.push.topic_override = command->topic;
    feeds_reconcile(txn, &feed);
}

const struct command_type hub_override_command_type = {sizeof(struct hub_override_command),
                                                       hub_override_layout, hub_override_apply};
