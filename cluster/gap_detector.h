/* Checks that a consumer brings what comes next for this store. Sequence numbers alone do not show that:
 * after a freeze, a replica of NATS 2.9 can hold other messages under them than its peers, and a consumer
 * reads from any replica. One thread at a time. */
#pragma once

#include "base/table.h"
#include "cluster/message.h"

struct gap_detector {
    uint64_t expected;    /* the sequence that the consumer must bring next */
    struct position last; /* where the store stood at the start */
    struct table serials; /* the latest of each run */
    struct arena arena;
};

/* `first` is the first message that the store needs. The consumer starts at `expected`, which is the one
 * before if there is one. */
struct gap_detector gap_detector_open(struct store *store, uint64_t first);
void gap_detector_close(struct gap_detector *gap_detector);

enum succession {
    SUCCESSION_NEXT,
    SUCCESSION_OVERLAP,      /* it is the store's own last message, as it should be */
    SUCCESSION_SKIPPED,      /* the consumer has jumped */
    SUCCESSION_OTHER_STREAM, /* it is not the store's last message, though it has that number */
    SUCCESSION_MISSED,       /* its sender has applied an earlier message that this store never got */
};

enum succession gap_detector_enter(struct gap_detector *gap_detector, uint64_t sequence,
                                   const struct header *header);
