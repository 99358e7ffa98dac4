/* While a snapshot is open, no page that is freed meanwhile can be reused, so a slow reader of a backup would
 * make a busy store grow for good. So the copy is made at full speed, into a spool file without a name in the
 * data folder, and the reader follows at its own pace. Where the disk has no room for that, the rest goes to
 * the reader directly.
 *
 * A backup has threads of its own. Its owner may call from any thread, one at a time. */
#pragma once

#include "base/buffer.h"
#include "storage/store.h"

struct backup;

/* Starts a consistent copy of STORE_FILE, without its free pages. NULL on failure. */
struct backup *backup_start(struct store *store, struct error *error);

/* Waits for the next bytes, and adds at most `size` of them. Adds none at the end. False if the copy has
 * failed. */
bool backup_read(struct backup *backup, struct buffer *out, size_t size, struct error *error);

/* Frees it, finished or not. NULL is fine. */
void backup_end(struct backup *backup);
