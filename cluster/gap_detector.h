/* A node that misses one message differs from its peers for good, so each message must be the very next for
 * this store. Sequence numbers alone do not show that: after a freeze, a replica of NATS 2.9 can hold other
 * messages under them than its peers, and a consumer reads from any replica. Only the follower's thread uses
 * it. */
#pragma once

#include "base/table.h"
#include "cluster/stream_message.h"

struct gap_detector {
    uint64_t expected;           /* the sequence that the consumer must bring next */
    struct stream_position last; /* where the store stood at the start */
    struct table serials;        /* run -> the serial of its latest message */
    struct arena arena;
};

/* `first` is the first message that the store needs. The consumer starts at `expected`, which is the one
 * before if there is one. */
struct gap_detector gap_detector_open(struct store *store, uint64_t first);
void gap_detector_close(struct gap_detector *gap_detector);

enum gap_verdict {
    GAP_NONE,         /* it is the next message */
    GAP_OVERLAP,      /* it is the store's own last message, as it should be */
    GAP_SKIPPED,      /* the consumer has jumped */
    GAP_OTHER_STREAM, /* it is not the store's last message, though it has that number */
    GAP_MISSED,       /* its sender has applied an earlier message that this store never got */
};

enum gap_verdict gap_detector_check(struct gap_detector *gap_detector, uint64_t sequence,
                                    const struct stream_message_header *header);
