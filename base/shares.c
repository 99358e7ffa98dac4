#include "base/shares.h"

#include "base/memory.h"

#include <stdlib.h>

void shares_free(struct shares *shares)
{
    table_free(&shares->held);
}

size_t shares_held(const struct shares *shares, uint64_t owner)
{
    const size_t *held = table_get(&shares->held, owner);
    return held ? *held : 0;
}

void shares_add(struct shares *shares, uint64_t owner, size_t amount)
{
    if (!amount)
        return;
    size_t *held = table_get(&shares->held, owner);
    if (!held) {
        held = memory_zeroed(sizeof *held);
        table_put(&shares->held, owner, held);
    }
    *held += amount;
    shares->taken += amount;
}

void shares_subtract(struct shares *shares, uint64_t owner, size_t amount)
{
    if (!amount)
        return;
    size_t *held = table_get(&shares->held, owner);
    *held -= amount;
    shares->taken -= amount;
    if (*held)
        return;
    table_remove(&shares->held, owner);
    free(held);
}

bool shares_have_room(const struct shares *shares, uint64_t owner)
{
    return share_has_room(shares_held(shares, owner), shares->taken, shares->limit);
}

void shares_take(struct shares *shares, uint64_t owner)
{
    shares_add(shares, owner, 1);
}

void shares_return(struct shares *shares, uint64_t owner)
{
    shares_subtract(shares, owner, 1);
}
