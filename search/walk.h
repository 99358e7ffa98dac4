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
    bool is_patient; /* it is on a worker, and may overspend where work cannot be cut into slices */
    uint64_t last;   /* the rank of the last kept event in this direction */
    int64_t effort;  /* what it may still spend; one lookup costs 1 */
};

/* From a sequence to its rank, or back. */
static inline uint64_t walk_flip(const struct walk *walk, uint64_t number)
{
    return walk->forward ? number : ~number;
}

/* Sequences in memory, as rising ranks. */
struct ranks {
    uint64_t *values;
    size_t count;
};

/* From rising sequences, into the arena of the walk's transaction. */
static inline struct ranks ranks_of(const struct walk *walk, const uint64_t *sequences, size_t count)
{
    struct ranks ranks = {arena_allocate(txn_arena(walk->txn), count * sizeof(uint64_t)), count};
    for (size_t i = 0; i < count; i++)
        ranks.values[walk->forward ? i : count - 1 - i] = walk_flip(walk, sequences[i]);
    return ranks;
}

static inline uint64_t ranks_seek(struct ranks *ranks, uint64_t rank)
{
    for (; ranks->count && ranks->values[0] < rank; ranks->count--)
        ranks->values++;
    return ranks->count ? ranks->values[0] : RANK_END;
}

static inline bool ranks_have(struct ranks ranks, uint64_t rank)
{
    while (ranks.count > 1) {
        size_t half = ranks.count / 2;
        ranks = ranks.values[half] <= rank ? (struct ranks){ranks.values + half, ranks.count - half}
                                           : (struct ranks){ranks.values, half};
    }
    return ranks.count && ranks.values[0] == rank;
}
