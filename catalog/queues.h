/* Storage knows its due queues only by number. These are the kinds of work that wait in them. */
#pragma once

#include "storage/due_queue.h"

/* The store keeps these numbers. */
enum work_kind {
    WORK_POLL,      /* a feed, queued under its host */
    WORK_HUB,       /* a lease that must ask its hub, queued under the hub's host and port */
    WORK_TIMER,     /* a lease that expires or may fall silent; never held */
    WORK_SLOW_POLL, /* like WORK_POLL, for a feed that is new or was slow, so that healthy feeds are not
                       behind it */
    WORK_KINDS,
};

/* A feed's id with this bit stands for the next page of its archive. That waits in WORK_SLOW_POLL under the
 * page's own host, so it shares that host's limits and holds with polls. */
#define WORK_ARCHIVE_PAGE (UINT64_C(1) << 62)
