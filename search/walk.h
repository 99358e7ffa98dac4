/* Pages read the log forwards or backwards, and the code that skips ahead should not be written twice. So a
 * walk counts in ranks, which rise in either direction: going forward an event's rank is its sequence, going
 * back the complement of that. Whatever can skip events offers a seek function, which gives the first rank
 * that may match, at or after the one that it is given. A walk belongs to its transaction's thread. */
#pragma once

#include "storage/store.h"

#define RANK_END UINT64_MAX

struct walk {
    struct txn *txn;
    bool forward;
    uint64_t last;  /* the rank of the last kept event in this direction */
    int64_t effort; /* what it may still spend; one lookup costs 1 */
};

/* From a sequence to its rank, or back. */
static inline uint64_t walk_flip(const struct walk *walk, uint64_t number)
{
    return walk->forward ? number : ~number;
}
