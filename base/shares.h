/* Taking turns is not enough for something that is held for long, such as a slot for a request to an endpoint
 * that hangs: whoever came first would hold them all. So some are always left for those who come later. One
 * thread at a time. */
#pragma once

#include "base/table.h"

#include <stdbool.h>

/* Whether an owner that holds `held` of the `taken` may have one more. The last eighth is for owners that
 * hold none, and of the rest each leaves as many free as it holds. Of 256, one owner gets 113 and the
 * next 56. */
static inline bool share_has_room(size_t held, size_t taken, size_t limit)
{
    return taken < limit && (!held || held + taken <= limit - limit / 8);
}

/* Counts what each owner holds. Set `limit`, and zero the rest. */
struct shares {
    size_t limit, taken;
    struct table held; /* owner -> size_t */
};

/* All must have been returned. */
void shares_free(struct shares *shares);

bool shares_have_room(const struct shares *shares, uint64_t owner);
void shares_take(struct shares *shares, uint64_t owner);
void shares_return(struct shares *shares, uint64_t owner);

/* For what is held in amounts, such as bytes. The caller has its own rule for how much there is room for. */
size_t shares_held(const struct shares *shares, uint64_t owner);
void shares_add(struct shares *shares, uint64_t owner, size_t amount);
void shares_subtract(struct shares *shares, uint64_t owner, size_t amount);
