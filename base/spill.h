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
