/* The kinds of work that wait in the store's due queues. */
#pragma once

#include "storage/due_queue.h"

/* The store keeps these numbers. */
enum work_kind {
    WORK_POLL,  /* a feed, in the lane of its host */
    WORK_HUB,   /* a lease that must ask its hub, in the lane of the hub's host and port */
    WORK_TIMER, /* a lease that expires or may fall silent; its lane is never held */
    WORK_KINDS,
};
