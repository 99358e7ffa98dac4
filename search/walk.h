/* A walk along the log, in either direction. It counts in places, which only ever rise: going forward a
 * place is a sequence, going back its complement. So all that leads a walk is written once, as a function
 * that gives the first place worth a look at or after the one that it is asked about. */
#pragma once

#include "storage/store.h"

#define PLACE_END UINT64_MAX

struct walk {
    struct txn *txn;
    bool forward;
    uint64_t last;  /* the place of the last kept event in this direction */
    int64_t effort; /* what it may still spend; one lookup costs 1 */
};

/* From a sequence to its place, or back. */
static inline uint64_t walk_flip(const struct walk *walk, uint64_t number)
{
    return walk->forward ? number : ~number;
}
