/* A document of tiny entries needs many times its size while it is read, and several may be read at once.
 * Their arenas share one budget of memory. What does not fit is spilled: it lives in temporary files that are
 * mapped, whose pages the kernel can write out when memory is short. Any thread may call. */
#pragma once

#include "base/budget.h"

struct spill {
    struct budget memory;
    const char *folder;
};

/* Maps a new file without a name, which munmap() deletes. NULL if the disk cannot spare the room. */
void *spill_map(const struct spill *spill, size_t size);

/* One huge entry is copied a dozen times on its way into the store, by code that knows of no budget. So until
 * spill_leave(), each large buffer or arena block that this thread makes is spilled. `spill` may
 * be NULL, for none. Pass the result to spill_leave(). */
const struct spill *spill_enter(const struct spill *spill);
void spill_leave(const struct spill *outer);

/* As spill_map(), for the spill that this thread has entered. NULL if there is none, or `size` is small. */
void *spill_map_scratch(size_t size);
