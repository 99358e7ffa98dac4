#include "catalog/history_monitor.h"

#include "base/memory.h"
#include "catalog/notice.h"

/* A failure warns, and what is routine shows only when debugging. */
static void history_log(const struct log *log, uint64_t feed, const struct history_entry *entry)
{
    const struct history_meaning *meaning = &history_meanings[entry->outcome];
    bool routine = meaning->kind != HISTORY_LEASE && entry->outcome != POLLED_MERGED;
    enum log_level level = meaning->failure ? LOG_LEVEL_WARN : routine ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
    if (level < log->level)
        return;

    const struct log_field numbers[] = {
        LOG_NUMBER("status", entry->status),         LOG_NUMBER("duration_ms", entry->duration),
        LOG_NUMBER("new", entry->items.added),       LOG_NUMBER("updated", entry->items.updated),
        LOG_NUMBER("deleted", entry->items.deleted),
    };
    struct log_field fields[COUNT_OF(numbers) + 4] = {LOG_NUMBER("feed", feed),
                                                      LOG_TEXT("outcome", meaning->name)};
    size_t count = 2;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].number)
            fields[count++] = numbers[i];
    fields[count] = LOG_TEXT("detail", entry->detail);
    log_write(log, level, history_kind_names[meaning->kind], fields);
}

static void recorded(struct store_watcher *watcher, const struct notice *notice)
{
    struct history_monitor *monitor = CONTAINER_OF(watcher, struct history_monitor, watcher);
    if (notice->kind != NOTICE_HISTORY)
        return;
    monitor->outcomes[notice->entry.outcome]++;
    history_log(monitor->log, notice->feed, &notice->entry);
}

void history_monitor_init(struct history_monitor *monitor, const struct log *log)
{
    *monitor = (struct history_monitor){.watcher.recorded = recorded, .log = log};
}
