#include "base/shares.h"

#include "base/memory.h"

#include <stdlib.h>

void shares_free(struct shares *shares)
{
    table_free(&shares->held);
}

bool shares_have_room(const struct shares *shares, uint64_t owner)
{
    const size_t *held = table_get(&shares->held, owner);
    return share_has_room(held ? *held : 0, shares->taken, shares->limit);
}

void shares_take(struct shares *shares, uint64_t owner)
{
    size_t *held = table_get(&shares->held, owner);
    if (!held) {
        held = memory_zeroed(sizeof *held);
        table_put(&shares->held, owner, held);
    }
    ++*held;
    shares->taken++;
}

void shares_return(struct shares *shares, uint64_t owner)
{
    size_t *held = table_get(&shares->held, owner);
    shares->taken--;
    if (--*held)
        return;
    table_remove(&shares->held, owner);
    free(held);
}
