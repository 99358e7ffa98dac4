#include "delivery/slots.h"

#include "base/memory.h"

#include <stdlib.h>

/* An attempt keeps its slot while it waits for its host's limits, so a host that has limits could otherwise
 * take them all. */
struct host_share {
    size_t taken;
    struct turns waiting;
};

void slots_init(struct slots *slots, size_t limit)
{
    *slots = (struct slots){.all.limit = limit, .retries.limit = (limit + 1) / 2};
    turns_init(&slots->waiting);
    turns_init(&slots->waiting_retries);
}

void slots_free(struct slots *slots)
{
    shares_free(&slots->all);
    shares_free(&slots->retries);
    turns_free(&slots->waiting);
    turns_free(&slots->waiting_retries);
    table_free(&slots->hosts);
}

static bool has_room(const struct slots *slots, const struct slot_claim *claim)
{
    return shares_have_room(&slots->all, claim->owner) &&
           (!claim->is_retry || shares_have_room(&slots->retries, claim->owner));
}

static bool wait_in(struct turns *queue, struct slot_claim *claim)
{
    claim->queue = queue;
    turns_add(queue, &claim->turn, claim->owner);
    return false;
}

void slots_withdraw(struct slot_claim *claim)
{
    if (claim->queue)
        turns_remove(claim->queue, &claim->turn);
    claim->queue = NULL;
}

static bool take_host_share(struct slots *slots, struct slot_claim *claim)
{
    struct host_share *share = table_get(&slots->hosts, claim->host);
    if (!share) {
        share = memory_zeroed(sizeof *share);
        turns_init(&share->waiting);
        table_put(&slots->hosts, claim->host, share);
    }
    if (share->taken >= claim->host_slots)
        return wait_in(&share->waiting, claim);
    share->taken++;
    return true;
}

bool slots_take(struct slots *slots, struct slot_claim *claim)
{
    if (!has_room(slots, claim))
        return wait_in(claim->is_retry ? &slots->waiting_retries : &slots->waiting, claim);
    if (claim->host_slots && !take_host_share(slots, claim))
        return false;
    shares_take(&slots->all, claim->owner);
    if (claim->is_retry)
        shares_take(&slots->retries, claim->owner);
    return true;
}

/* Wakes the next claim that waits for the host. That one may no longer want a slot, so the host's last
 * attempt wakes all. */
static void return_host_share(struct slots *slots, uint64_t host, void (*wake)(struct slot_claim *claim))
{
    struct host_share *share = table_get(&slots->hosts, host);
    share->taken--;
    while (share->waiting.count) {
        struct slot_claim *next = CONTAINER_OF(turns_first(&share->waiting), struct slot_claim, turn);
        slots_withdraw(next);
        wake(next);
        if (share->taken)
            break;
    }
    if (!share->taken) {
        table_remove(&slots->hosts, host);
        turns_free(&share->waiting);
        free(share);
    }
}

void slots_return(struct slots *slots, struct slot_claim *claim, void (*wake)(struct slot_claim *claim))
{
    shares_return(&slots->all, claim->owner);
    if (claim->is_retry)
        shares_return(&slots->retries, claim->owner);
    if (claim->host_slots)
        return_host_share(slots, claim->host, wake);
}

/* While a slot is free, only owners that hold some are passed over, so the search is short. */
static struct slot_claim *first_with_room(const struct slots *slots, const struct turns *queue)
{
    for (struct turn *turn = turns_first(queue); turn; turn = turns_next(turn))
        if (has_room(slots, CONTAINER_OF(turn, struct slot_claim, turn)))
            return CONTAINER_OF(turn, struct slot_claim, turn);
    return NULL;
}

struct slot_claim *slots_next(const struct slots *slots)
{
    if (slots->all.taken == slots->all.limit)
        return NULL;
    struct slot_claim *retry =
        slots->retries.taken < slots->retries.limit ? first_with_room(slots, &slots->waiting_retries) : NULL;
    return retry ? retry : first_with_room(slots, &slots->waiting);
}
