/* Most polls find nothing, and a commit for each would wear the disk for no one's benefit. This decides which
 * reports are routine, and may be committed late and together (storage/deferred.h). Losing one in a crash
 * costs one more poll. Any thread may call. */
#pragma once

#include "poller/poll_report.h"

/* How long the report may wait: never so long that the feed's next poll would. 0 if it has news, or someone
 * waits. */
int64_t routine_delay(struct txn *txn, const struct poll_report_command *report);
