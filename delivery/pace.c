#include "delivery/pace.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "delivery/format.h"

#include <stdlib.h>

enum {
    FIRST_SWEEP = 64,
    IDLE_KEPT = MINUTE,
};

struct pacer {
    uint64_t key;
    uint64_t channel; /* not 0: the key of the pacer that has taken over from this one */
    int64_t used_at;
    int64_t next_at;      /* the earliest time for the next message */
    int64_t refilled_at;  /* when the whole burst is allowed again */
    int64_t booked_until; /* the next free turn */
    int64_t held_until;   /* by a 429 */
    uint64_t held_by;     /* the webhook that got it. Its own wait is in the store, where a change ends it */
};

static void remove_idle(struct pacers *pacers, int64_t now)
{
    struct table kept = {0};
    size_t position = 0;
    for (struct pacer *pacer; (pacer = table_next(&pacers->by_key, &position));) {
        if (pacer->next_at > now || pacer->refilled_at > now || pacer->booked_until > now ||
            pacer->held_until > now || pacer->used_at + IDLE_KEPT > now)
            table_put(&kept, pacer->key, pacer);
        else
            free(pacer);
    }
    table_free(&pacers->by_key);
    *pacers = (struct pacers){kept, 2 * kept.count + FIRST_SWEEP};
}

void pacers_free(struct pacers *pacers)
{
    remove_idle(pacers, INT64_MAX);
}

static struct pacer *pacer_of(struct pacers *pacers, uint64_t key, int64_t now)
{
    struct pacer *pacer = table_get(&pacers->by_key, key);
    if (!pacer) {
        if (pacers->by_key.count >= pacers->sweep_at)
            remove_idle(pacers, now);
        pacer = memory_zeroed(sizeof *pacer);
        pacer->key = key;
        table_put(&pacers->by_key, key, pacer);
    }
    pacer->used_at = now;
    return pacer;
}

static struct pacer *pacer_in(const struct pacing *pacing, struct pacers *pacers, enum pace_scope scope,
                              int64_t now)
{
    struct pacer *pacer = pacer_of(pacers, scope == PACE_CHANNEL ? pacing->address : pacing->host, now);
    return pacer->channel ? pacer_of(pacers, pacer->channel, now) : pacer;
}

static const struct format_pace *pace_of(const struct pacing *pacing, enum pace_scope scope)
{
    return scope == PACE_CHANNEL ? &pacing->format->pace : &pacing->format->host_pace;
}

/* Between turns. 0: there is no limit. */
static int64_t step_of(const struct format_pace *pace)
{
    return pace->gap ? pace->gap : pace->period;
}

void pacing_aim(struct pacing *pacing, const struct webhook *webhook)
{
    const struct webhook_target *target = &webhook->target;
    const struct format *format = format_of(webhook);
    uint64_t address = bytes_hash(format_channel(format, target->url), 0);
    address = bytes_hash(bytes_of(target->password), address);
    for (size_t i = 0; i < target->header_count; i++)
        address = bytes_hash(bytes_of(target->headers[i]), address);
    if (address != pacing->address || format != pacing->format)
        *pacing = (struct pacing){webhook->id, format, address, bytes_hash(url_authority(target->url), 'h'),
                                  .rests_until = pacing->rests_until};
}

static int64_t turn_at(struct pacer *pacer, uint64_t webhook, int64_t step, int64_t *turn, int64_t now)
{
    int64_t held_until = pacer->held_by == webhook ? 0 : pacer->held_until;
    int64_t ready_at = GREATER(GREATER(pacer->next_at, held_until), now);
    if (!*turn || *turn < held_until)
        *turn = GREATER(ready_at, pacer->booked_until);
    /* A turn may come late. Newcomers must still queue behind it. */
    int64_t at = GREATER(*turn, ready_at);
    pacer->booked_until = GREATER(pacer->booked_until, at + step);
    return at;
}

int64_t pacing_turn(struct pacing *pacing, struct pacers *pacers, int64_t now)
{
    for (enum pace_scope scope = 0; scope < PACE_SCOPES; scope++) {
        int64_t step = step_of(pace_of(pacing, scope));
        if (!step)
            continue;
        struct pacer *pacer = pacer_in(pacing, pacers, scope, now);
        int64_t at = turn_at(pacer, pacing->webhook, step, &pacing->turns[scope], now);
        if (at > now)
            return at;
    }
    return now;
}

static void count_message(struct pacer *pacer, const struct format_pace *pace, int64_t now)
{
    pacer->refilled_at = GREATER(pacer->refilled_at, now) + pace->period;
    pacer->next_at = GREATER(now + pace->gap, pacer->refilled_at - (pace->burst - 1) * pace->period);
}

void pacing_start(struct pacing *pacing, struct pacers *pacers, int64_t now)
{
    for (enum pace_scope scope = 0; scope < PACE_SCOPES; scope++) {
        pacing->turns[scope] = 0;
        if (step_of(pace_of(pacing, scope)))
            count_message(pacer_in(pacing, pacers, scope, now), pace_of(pacing, scope), now);
    }
}

static void hold(struct pacer *pacer, uint64_t webhook, int64_t until)
{
    if (until > pacer->held_until) {
        pacer->held_until = until;
        pacer->held_by = webhook;
    }
}

void pacing_finish(struct pacing *pacing, struct pacers *pacers, const struct rate_notice *notice,
                   int64_t now)
{
    const struct format_pace *pace = pace_of(pacing, PACE_CHANNEL);
    if (!step_of(pace))
        return;
    /* Several addresses may lead to one channel, which only the answers show. */
    uint64_t channel = bytes_hash(KEY(notice->channel), pacing->host);
    if (notice->channel && channel != pacer_in(pacing, pacers, PACE_CHANNEL, now)->key) {
        pacer_of(pacers, pacing->address, now)->channel = channel;
        count_message(pacer_of(pacers, channel, now), pace, now);
    }
    /* The gap counts from the answer, since the message may have been slow to arrive. */
    struct pacer *pacer = pacer_in(pacing, pacers, PACE_CHANNEL, now);
    pacer->next_at = GREATER(pacer->next_at, now + GREATER(pace->gap, notice->spent_for));
    pacing->rests_until = pacer->next_at;
    if (notice->wait)
        hold(pacer_in(pacing, pacers, notice->is_global ? PACE_HOST : PACE_CHANNEL, now), pacing->webhook,
             now + notice->wait);
}
