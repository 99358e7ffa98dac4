#include "subscriber/lease.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/url/url.h"

#include <inttypes.h>

#define LONGEST_LEASE (3650 * DAY)
#define SHORTEST_WAIT (SECOND / 2)
#define LONGEST_REFETCH (30 * SECOND)

enum {
    /* A renewal begins between these thousandths of the lease. A refetch can delay it by a tenth of what
     * remains, so the hub is always asked after half of the lease and before four fifths. */
    RENEW_FROM = 550,
    RENEW_UNTIL = 650,
    /* A hub that is up but will not unsubscribe will drop the subscription when its pushes get 410. */
    UNSUBSCRIBE_TRIES = 3,
    UNSUBSCRIBE_TRIES_WHILE_DOWN = 7,
    /* After this many failures in a row (by default, four hours' worth) a hub is taken to refuse for good. */
    LASTING_FAILURE = 14,
};

struct transition {
    struct arena *arena;
    const struct lease_policy *policy;
    struct lease *lease;
    const struct lease_event *event;
    int64_t now;
    struct lease_result result;
};

static void report(struct transition *step, enum history_outcome outcome, const char *why)
{
    step->result.changed = true;
    step->result.outcome = outcome;
    step->result.why = why;
}

static void enter(struct transition *step, enum lease_phase phase, int64_t next_at)
{
    step->result.changed = true;
    step->lease->phase = phase;
    step->lease->next_at = next_at;
}

static void end(struct transition *step, const char *why)
{
    report(step, LEASE_ENDED, why);
    step->result.ended = true;
}

static const char *hub_name(struct transition *step)
{
    return arena_string(step->arena, url_authority(step->lease->hub));
}

static const char *duration_text(struct transition *step, int64_t duration)
{
    struct buffer out = {0};
    clock_format_duration(&out, duration);
    const char *text = arena_string(step->arena, buffer_bytes(&out));
    buffer_free(&out);
    return text;
}

static bool is_https(const char *url)
{
    return bytes_start_with(bytes_of(url), BYTES("https:"));
}

static bool is_live(const struct transition *step)
{
    return step->lease->expires_at > step->now;
}

/* The hub holds no subscription any more. */
static void lapse(struct lease *lease)
{
    lease->expires_at = lease->missed_at = lease->silent_at = 0;
    if (lease->state == PUSH_ACTIVE || lease->state == PUSH_SILENT)
        lease->state = lease->failures ? PUSH_FAILED : PUSH_PENDING;
}

/* How often each of the feed's hubs has failed. */
static uint64_t failed_rounds(const struct lease *lease)
{
    return lease->failures / GREATER(lease->hub_count, 1);
}

static int64_t back_off(const struct transition *step, int64_t first, uint64_t doublings)
{
    int64_t wait = first, longest = GREATER(first, step->policy->retry_max);
    for (; doublings && wait < longest; doublings--)
        wait *= 2;
    wait = LESSER(wait, longest);
    for (uint64_t round = LASTING_FAILURE;
         round < failed_rounds(step->lease) && wait < step->policy->denied_retry; round++)
        wait = LESSER(2 * wait, step->policy->denied_retry);
    wait += wait / 10 * (int64_t)step->event->jitter / LEASE_JITTER_RANGE;

    /* However short a lease is, there is another try before it runs out. */
    if (is_live(step) && !lease_is_given_up(step->lease))
        wait = LESSER(wait, GREATER((step->lease->expires_at - step->now) / 2, SHORTEST_WAIT));
    return wait;
}

/* Records a failure. While the lease is live, the same hub is tried again. Once it has run out, the feed's
 * other hubs are tried at once, and `wait` applies only after all have failed. */
static void fail(struct transition *step, enum history_outcome outcome, const char *error, int64_t wait)
{
    struct lease *lease = step->lease;
    report(step, outcome, error);
    lease->last_error = error;
    lease->failures++;
    if (!is_live(step) && !lease_is_given_up(lease)) {
        lapse(lease);
        if (lease->state != PUSH_DENIED)
            lease->state = PUSH_FAILED;
        step->result.try_next_hub = lease->hub_count > 1;
    }
    bool untried = step->result.try_next_hub && lease->failures % lease->hub_count;
    enter(step, LEASE_QUEUED, step->now + (untried ? 0 : wait));
}

static void stop_unsubscribing_if_futile(struct transition *step, bool hub_is_up)
{
    uint64_t tries = hub_is_up ? UNSUBSCRIBE_TRIES : UNSUBSCRIBE_TRIES_WHILE_DOWN;
    if (lease_is_given_up(step->lease) && (!is_live(step) || step->lease->failures >= tries))
        end(step, arena_format(step->arena, "left to run out: %s", step->lease->last_error));
}

static void on_due(struct transition *step)
{
    struct lease *lease = step->lease;
    int64_t due_at = lease_due_at(lease);
    if (!due_at || due_at > step->now) {
        step->result.refused = true;
        return;
    }
    enter(step, LEASE_REQUESTING, due_at);
    lease->asked_securely = is_https(lease->hub) || lease_secure_hub(step->arena, lease);
    lease->secret_is_unseen &= lease->asked_securely;
    const char *action = lease_is_given_up(lease) ? "unsubscribe" : is_live(step) ? "renew" : "subscribe";
    report(step, LEASE_REQUESTED, arena_format(step->arena, "asked %s to %s", hub_name(step), action));
}

static void on_fallback(struct transition *step)
{
    step->lease->asked_securely = step->lease->secret_is_unseen = false;
    step->result.changed = true;
}

static void on_held(struct transition *step)
{
    if (step->lease->phase == LEASE_REQUESTING)
        enter(step, LEASE_QUEUED, GREATER(step->event->retry_at, step->now + SHORTEST_WAIT));
}

/* Some hubs refuse hub.lease_seconds, and some hub.secret over plain http, rarely saying which. Leaves out
 * the next parameter that might be the cause, and names it; NULL if there is none. */
static const char *omit_next_parameter(struct transition *step)
{
    struct lease *lease = step->lease;
    const struct lease_event *event = step->event;
    bool malformed = event->status == 400 || event->status == 422;
    bool blames_secret =
        bytes_find(event->text, BYTES("secret")) && !bytes_find(event->text, BYTES("lease_s"));
    bool secret_may_go = (malformed || event->status == 403) && !lease->without_secret && !is_live(step) &&
                         !is_https(lease->hub);

    if (lease_is_given_up(lease))
        return NULL;
    if (malformed && !lease->without_length && !(secret_may_go && blames_secret)) {
        lease->without_length = true;
        return "hub.lease_seconds";
    }
    /* A temporary fault must not cost a lease its secret. Unless the hub names the secret, it is only left
     * out after every hub has failed once. */
    if (secret_may_go && (blames_secret || failed_rounds(lease) > 0)) {
        lease->without_secret = true;
        return "hub.secret";
    }
    return NULL;
}

static void on_refusal(struct transition *step)
{
    struct lease *lease = step->lease;
    const struct lease_event *event = step->event;
    const char *error = lease_quote(step->arena, lease, event->text);
    if (event->status)
        error = arena_format(step->arena, "%s answered %" PRId64 "%s%s", hub_name(step), event->status,
                             *error ? ": " : "", error);
    else if (!*error)
        error = arena_format(step->arena, "%s did not answer", hub_name(step));

    const char *left_out = omit_next_parameter(step);
    if (left_out) {
        lease->last_error = error;
        report(step, LEASE_REFUSED, arena_format(step->arena, "%s; trying without %s", error, left_out));
        enter(step, LEASE_QUEUED, step->now);
        return;
    }
    if (!is_live(step) && !lease_is_given_up(lease))
        lease->without_length = lease->without_secret = false;
    fail(step, LEASE_REFUSED, error, back_off(step, step->policy->retry_first, failed_rounds(lease)));
    if (!step->result.try_next_hub)
        lease->next_at = GREATER(lease->next_at, event->retry_at);
    stop_unsubscribing_if_futile(step, event->status / 100 == 4 && event->status != 429);
}

static void on_reply(struct transition *step)
{
    /* In any other phase the hub has verified or denied already, or the request is out of date. */
    if (step->lease->phase != LEASE_REQUESTING)
        return;
    if (step->event->status / 100 != 2) {
        on_refusal(step);
        return;
    }
    enter(step, LEASE_AWAITING,
          step->now + back_off(step, step->policy->verify_timeout, failed_rounds(step->lease)));
    report(step, LEASE_ACCEPTED, arena_format(step->arena, "%s will verify", hub_name(step)));
}

/* A hub may grant years and yet drop the lease unannounced, so no more than the length asked for counts. */
static void plan_renewal(struct transition *step, int64_t length)
{
    int64_t share =
        RENEW_FROM + (RENEW_UNTIL - RENEW_FROM) * (int64_t)step->event->jitter / LEASE_JITTER_RANGE;
    enter(step, LEASE_ESTABLISHED, step->now + LESSER(length, step->policy->length) * share / 1000);
}

static void on_subscribe(struct transition *step)
{
    struct lease *lease = step->lease;
    uint64_t seconds = LESSER(step->event->seconds, (uint64_t)(LONGEST_LEASE / SECOND));
    int64_t length = seconds ? (int64_t)seconds * SECOND : step->policy->length;

    lease->expires_at = step->now + length;
    lease->failures = 0;
    lease->state = lease->silent ? PUSH_SILENT : PUSH_ACTIVE;
    lease->last_error =
        lease->silent ? "the hub has not pushed since a poll found an item that it missed" : "";
    plan_renewal(step, length);
    report(step, LEASE_VERIFIED,
           arena_format(step->arena, "%s %s %s%s", hub_name(step),
                        seconds ? "granted" : "named no length; assuming", duration_text(step, length),
                        lease->without_secret ? ", without a secret: each push only causes a poll" : ""));
}

static void on_unsubscribe(struct transition *step)
{
    end(step, arena_format(step->arena, "unsubscribed at %s", hub_name(step)));
}

static void on_denial(struct transition *step)
{
    struct lease *lease = step->lease;
    const char *reason = lease_quote(step->arena, lease, step->event->text);
    if (!*reason)
        reason = "the hub denied the subscription without giving a reason";
    if (lease_is_given_up(lease)) {
        end(step, reason);
        return;
    }
    lease->state = PUSH_DENIED;
    lapse(lease);
    fail(step, LEASE_DENIED, reason, step->policy->denied_retry);
}

static void check_for_silence(struct transition *step)
{
    struct lease *lease = step->lease;
    bool pushed = step->event->last_push_at >= lease->missed_at - step->policy->silence;
    lease->missed_at = lease->silent_at = 0;
    step->result.changed = true;
    if (pushed)
        return;

    /* Subscribing again is the first cure, and another hub the second. */
    step->result.try_next_hub = lease->silent && lease->hub_count > 1;
    lease->silent = true;
    lease->state = PUSH_SILENT;
    lease->last_error = arena_format(step->arena, "a poll found a new item, and %s pushed nothing within %s",
                                     hub_name(step), duration_text(step, step->policy->silence));
    report(step, LEASE_SILENT, lease->last_error);
    enter(step, LEASE_QUEUED, step->now);
}

/* The topic may have moved, or changed its hub, since it was last seen. */
static void begin_renewal(struct transition *step)
{
    const struct lease_event *event = step->event;
    if (!event->may_poll || step->now - event->last_poll_at <= step->policy->refetch) {
        enter(step, LEASE_QUEUED, step->now);
        return;
    }
    int64_t grace = is_live(step) ? (step->lease->expires_at - step->now) / 10 : LONGEST_REFETCH;
    enter(step, LEASE_REFETCHING, step->now + LESSER(grace, LONGEST_REFETCH));
    step->result.poll = true;
}

static void miss_verification(struct transition *step)
{
    /* No further wait: the time allowed for the verification already grows with each failure. */
    fail(step, LEASE_UNVERIFIED,
         arena_format(step->arena,
                      "%s accepted the request but never reached the callback to verify it; check that "
                      "%s/websub/ can be reached from outside",
                      hub_name(step), step->lease->public_url),
         0);
    stop_unsubscribing_if_futile(step, true);
}

/* Handles only the earliest timer, so that after a long stop they fire in their proper order. */
static void on_timer(struct transition *step)
{
    struct lease *lease = step->lease;
    int64_t timer_at = lease_timer_at(lease);
    if (!timer_at || timer_at > step->now)
        return;

    if (timer_at == lease->silent_at) {
        check_for_silence(step);
    } else if (timer_at == lease->expires_at && !lease_is_given_up(lease)) {
        lapse(lease);
        report(step, LEASE_EXPIRED, arena_format(step->arena, "the lease at %s ran out", hub_name(step)));
    } else if (lease->phase == LEASE_AWAITING) {
        miss_verification(step);
    } else if (lease->phase == LEASE_ESTABLISHED) {
        begin_renewal(step);
    } else {
        enter(step, LEASE_QUEUED, step->now);
    }
}

static void on_poll(struct transition *step)
{
    struct lease *lease = step->lease;
    if (lease->phase == LEASE_REFETCHING)
        enter(step, LEASE_QUEUED, step->now);
    /* The renewal may have been planned under a longer lease-length. */
    if (lease->phase == LEASE_ESTABLISHED && lease->next_at - step->now > step->policy->length)
        plan_renewal(step, step->policy->length);

    bool watched = lease->state == PUSH_ACTIVE || (lease->state == PUSH_SILENT && lease->hub_count > 1);
    if (step->event->found_new && watched && is_live(step) && !lease->silent_at &&
        step->event->last_push_at < step->now - step->policy->silence) {
        lease->missed_at = step->now;
        lease->silent_at = step->now + step->policy->silence;
        step->result.changed = true;
    }
}

static void on_push(struct transition *step)
{
    struct lease *lease = step->lease;
    if (!lease->silent)
        return;
    lease->silent = false;
    if (lease->state == PUSH_SILENT)
        lease->state = PUSH_ACTIVE;
    if (lease->state == PUSH_ACTIVE && !lease->failures)
        lease->last_error = "";
    report(step, LEASE_HEALED, arena_format(step->arena, "%s pushes again", hub_name(step)));
}

static void on_give_up(struct transition *step)
{
    struct lease *lease = step->lease;
    if (lease_is_given_up(lease))
        return;
    const char *why =
        arena_format(step->arena, "leaving %s: %.*s", hub_name(step), BYTES_FORMAT(step->event->text));

    /* A subscription that is not verified yet fails at its verification, and an unsubscription could not be
     * verified at an address that is no longer ours. */
    if (!is_live(step) || !string_equal(lease->public_url, step->policy->public_url)) {
        end(step, why);
        return;
    }
    lease->state = PUSH_OFF;
    lease->last_error = "";
    lease->failures = 0;
    lease->missed_at = lease->silent_at = 0;
    enter(step, LEASE_QUEUED, step->now);
    report(step, LEASE_UNSUBSCRIBING, why);
}

/* The token stays, so that pushes to the old address count for as long as they arrive. */
static void on_public_url(struct transition *step)
{
    struct lease *lease = step->lease;
    if (lease_is_given_up(lease))
        return;
    lease->public_url = step->policy->public_url;
    lease->failures = 0;
    lapse(lease);
    enter(step, LEASE_QUEUED, GREATER(step->event->retry_at, step->now));
    report(step, LEASE_EXPIRED, "the public URL has changed, so the hub must be asked again");
}

static void (*const handlers[LEASE_EVENT_KINDS])(struct transition *step) = {
    [LEASE_ON_DUE] = on_due,
    [LEASE_ON_HELD] = on_held,
    [LEASE_ON_REPLY] = on_reply,
    [LEASE_ON_SUBSCRIBE] = on_subscribe,
    [LEASE_ON_UNSUBSCRIBE] = on_unsubscribe,
    [LEASE_ON_DENIAL] = on_denial,
    [LEASE_ON_TIMER] = on_timer,
    [LEASE_ON_POLL] = on_poll,
    [LEASE_ON_PUSH] = on_push,
    [LEASE_ON_GIVE_UP] = on_give_up,
    [LEASE_ON_PUBLIC_URL] = on_public_url,
    [LEASE_ON_FALLBACK] = on_fallback,
};

struct lease_result lease_step(struct arena *arena, const struct lease_policy *policy, struct lease *lease,
                               const struct lease_event *event, int64_t now)
{
    struct transition step = {arena, policy, lease, event, now, {.refused = !lease_expects(lease, event)}};
    if (!step.result.refused)
        handlers[event->kind](&step);
    return step.result;
}

/* Takes the next character off a URL, decoding its escape. An escaped delimiter means something else than the
 * plain one, so it gives 256 plus its value. */
static int next_character(struct bytes *url)
{
    int high = url->size >= 3 && url->data[0] == '%' ? ascii_hex_value(url->data[1]) : -1;
    int low = high >= 0 ? ascii_hex_value(url->data[2]) : -1;
    int value = low >= 0 ? high * 16 + low : (unsigned char)url->data[0];
    *url = bytes_skip(*url, low >= 0 ? 3 : 1);
    return low >= 0 && value && strchr(":/?#[]@!$&'()*+,;=%", value) ? 256 + value : value;
}

static bool same_topic(struct bytes a, struct bytes b)
{
    while (a.size && b.size)
        if (next_character(&a) != next_character(&b))
            return false;
    return !a.size && !b.size;
}

bool lease_expects(const struct lease *lease, const struct lease_event *event)
{
    switch (event->kind) {
    case LEASE_ON_SUBSCRIBE:
    case LEASE_ON_UNSUBSCRIBE:
        return lease_is_given_up(lease) == (event->kind == LEASE_ON_UNSUBSCRIBE) &&
               same_topic(bytes_of(lease->topic), bytes_of(event->topic));
    case LEASE_ON_DENIAL:
        return string_is_empty(event->topic) || same_topic(bytes_of(lease->topic), bytes_of(event->topic));
    default:
        return true;
    }
}

struct lease lease_successor(const struct lease *lease, const char *hub)
{
    struct lease successor = *lease;
    successor.hub = hub;
    lapse(&successor);
    successor.without_length = successor.without_secret = false;
    return successor;
}

const char *lease_secure_hub(struct arena *arena, const struct lease *lease)
{
    struct bytes hub = bytes_of(lease->hub);
    struct bytes authority = url_authority(lease->hub);
    bool default_port = bytes_end_with(authority, BYTES("]")) || !bytes_find(authority, BYTES(":"));
    if (!bytes_start_with(hub, BYTES("http:")) || !default_port || failed_rounds(lease) % 2)
        return NULL;
    return arena_format(arena, "https%s", lease->hub + strlen("http"));
}

bool lease_is_exposed(const struct lease *lease, const struct feed *feed)
{
    return !is_https(lease->hub) && !lease->secret_is_unseen &&
           (is_https(feed->url) || is_https(feed->poll.permanent_url) || is_https(feed->poll.temporary_url));
}

int64_t lease_due_at(const struct lease *lease)
{
    return lease->phase == LEASE_QUEUED || lease->phase == LEASE_REQUESTING ? lease->next_at : 0;
}

static int64_t sooner(int64_t a, int64_t b)
{
    return a && b ? LESSER(a, b) : a + b;
}

int64_t lease_timer_at(const struct lease *lease)
{
    int64_t phase_ends = lease_due_at(lease) ? 0 : lease->next_at;
    return lease_is_given_up(lease) ? phase_ends
                                    : sooner(phase_ends, sooner(lease->expires_at, lease->silent_at));
}
