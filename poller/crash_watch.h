/* A poll that crashes the server stays due, and would crash it again after each start. So the polls whose
 * documents are being read are noted in a small mapped file in the data folder, which outlives the process
 * without a sync. The next start counts a crash against each poll that is still noted. One that only waits
 * for its site is never noted, so an ordinary kill does not count against it.
 *
 * A poll is named by its id in the due queue. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CRASH_WATCH_FILE "polls.state"

struct crash_watch;

/* NULL if the file cannot be made, as on a full disk. The other functions then do nothing. */
struct crash_watch *crash_watch_open(const char *folder);
void crash_watch_close(struct crash_watch *watch);

/* These two enclose the work that may crash, and may nest. */
void crash_watch_enter(struct crash_watch *watch, uint64_t poll);
void crash_watch_leave(struct crash_watch *watch, uint64_t poll);

/* At how many crashes in a row the poll was under way. */
uint64_t crash_watch_count(struct crash_watch *watch, uint64_t poll);

/* Once the poll's report is stored: lowers its count to `most`. */
void crash_watch_forgive(struct crash_watch *watch, uint64_t poll, uint64_t most);
