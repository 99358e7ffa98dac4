/* Each entry of a feed's history is also a line in the log and a count in the metrics. The monitor makes both
 * from the store's notices, so neither shows what has not been committed. */
#pragma once

#include "catalog/history_entry.h"
#include "storage/store.h"

#include <stdatomic.h>

/* Pass `watcher` to store_watch(). Any thread may read the counts. */
struct history_monitor {
    struct store_watcher watcher;
    const struct log *log;
    atomic_uint_fast64_t outcomes[HISTORY_OUTCOMES]; /* since this process started */
};

void history_monitor_init(struct history_monitor *monitor, const struct log *log);
