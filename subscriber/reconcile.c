#include "subscriber/reconcile.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "catalog/feeds.h"
#include "catalog/history.h"
#include "catalog/totals.h"
#include "storage/tree.h"
#include "subscriber/hub_choice.h"
#include "subscriber/lease_store.h"

/* When the public URL changes, all feeds subscribe again, spread over this much time for each feed. */
#define SPREAD_PER_FEED (SECOND / 10)

/* What a feed should have: a lease at one of these hubs, or if there are none, this state. */
struct desired_lease {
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

static struct desired_lease desired_lease_of(struct txn *txn, const struct feed *feed)
{
    if (feed->private)
        return (struct desired_lease){.state = PUSH_OFF,
                                      .why = "It has credentials, so it is never named to a hub."};
    struct hub_choices named = hub_choose(txn_arena(txn), &txn_policy(txn)->lease, feed);
    if (!named.count)
        return (struct desired_lease){.state = PUSH_NONE, .why = "It names no hub."};
    struct desired_lease desired = {
        .choices.topic = named.topic, .state = PUSH_OFF, .why = why_off(txn, feed)};
    if (desired.why)
        return desired;

    for (size_t i = 0; i < named.count; i++)
        if (!domains_rule(txn, url_host(named.hubs[i])).blocked)
            desired.choices.hubs[desired.choices.count++] = named.hubs[i];
    desired.why =
        desired.choices.count ? "The feed has another hub or topic now." : "Its hub's domain is blocked.";
    return desired;
}

/* The hub's index among the choices, or their count if it is not one of them. */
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
    lease_assign_identity(txn_arena(txn), lease, ++txn_totals(txn)->last_lease, &random);
    lease->secret_is_unseen = true;
    leases_put(txn, NULL, lease);
    feed->push.lease = lease->id;
}

struct lease_result leases_apply_event(struct txn *txn, struct feed *feed, struct lease *lease,
                                       struct lease_event event)
{
    int64_t now = txn_now(txn);
    struct error ignored;
    event.jitter = txn_random_below(txn, LEASE_JITTER_RANGE);
    event.last_push_at = feed->activity.last_push_at;
    event.last_poll_at = feed->poll.last_at;
    event.may_poll = event.kind == LEASE_ON_TIMER && feeds_may_poll(txn, feed, now, &ignored);

    struct lease before = *lease;
    struct lease_result result = lease_step(txn_arena(txn), &txn_policy(txn)->lease, lease, &event, now);
    if (result.changed)
        leases_put(txn, &before, result.ended ? NULL : lease);
    if (result.why && feed->id)
        history_add(
            txn, feed->id,
            (struct history_entry){.outcome = result.outcome, .status = event.status, .detail = result.why});
    if (result.poll)
        feed_want_poll(feed, now);
    return result;
}

static void give_up(struct txn *txn, struct feed *feed, struct lease *lease, const char *why)
{
    leases_apply_event(txn, feed, lease,
                       (struct lease_event){.kind = LEASE_ON_GIVE_UP, .text = bytes_of(why)});
    feed->push.lease = 0;
}

void leases_try_next_hub(struct txn *txn, struct feed *feed, struct lease *lease)
{
    struct hub_choices choices = desired_lease_of(txn, feed).choices;
    if (choices.count < 2)
        return;
    size_t next = (hub_position(&choices, lease->hub) + 1) % choices.count;
    struct lease successor = lease_successor(lease, choices.hubs[next]);
    give_up(txn, feed, lease, "The feed's next hub gets its turn.");
    open_lease(txn, feed, &successor);
}

void leases_replace_secret(struct txn *txn, struct feed *feed, struct lease *lease)
{
    struct lease successor = lease_successor(lease, lease->hub);
    successor.phase = LEASE_QUEUED;
    successor.next_at = txn_now(txn);
    give_up(txn, feed, lease,
            "It answers over https, so a new lease gets a secret that never went in clear.");
    open_lease(txn, feed, &successor);
}

static void follow_public_url(struct txn *txn, struct feed *feed, struct lease *lease)
{
    int64_t spread = LESSER((int64_t)txn_totals(txn)->feeds * SPREAD_PER_FEED, txn_policy(txn)->lease.spread);
    int64_t delay = (int64_t)txn_random_below(txn, (uint64_t)spread + 1);
    leases_apply_event(txn, feed, lease,
                       (struct lease_event){.kind = LEASE_ON_PUBLIC_URL, .retry_at = txn_now(txn) + delay});
}

static bool current_lease(struct txn *txn, const struct feed *feed, struct lease *lease)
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
    struct desired_lease desired = desired_lease_of(txn, feed);
    const struct hub_choices *choices = &desired.choices;
    struct lease lease = {0};

    if (current_lease(txn, feed, &lease) &&
        (hub_position(choices, lease.hub) == choices->count || !string_equal(lease.topic, choices->topic)))
        give_up(txn, feed, &lease, desired.why);

    if (!choices->count) {
        feed->push.state = desired.state;
        feed->push.why_off = desired.state == PUSH_OFF ? desired.why : "";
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
    if (current_lease(txn, feed, &lease))
        leases_apply_event(txn, feed, &lease,
                           (struct lease_event){.kind = LEASE_ON_POLL, .found_new = found_new});
}

void leases_forget(struct txn *txn, struct feed *feed)
{
    struct lease lease;
    if (leases_get(txn, feed->push.lease, &lease))
        leases_put(txn, &lease, NULL);
    feed->push.lease = 0;
}
