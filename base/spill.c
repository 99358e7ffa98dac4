#include "base/spill.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    DISK_KEPT_FREE = 64 << 20, /* for the store */
    LARGE_SCRATCH = 512 * 1024,
};

static _Thread_local const struct spill *entered;

void *spill_map(const struct spill *spill, size_t size)
{
    struct statvfs disk;
    if (statvfs(spill->folder, &disk) != 0 || disk.f_bavail * disk.f_frsize < 2 * size + DISK_KEPT_FREE)
        return NULL;
    int file = open(spill->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    /* The room is claimed now, since a write to a mapped hole on a full disk raises SIGBUS. */
    void *map = posix_fallocate(file, 0, (off_t)size) == 0
                    ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
    close(file);
    return map == MAP_FAILED ? NULL : map;
}

const struct spill *spill_enter(const struct spill *spill)
{
    const struct spill *outer = entered;
    entered = spill;
    return outer;
}

void spill_leave(const struct spill *outer)
{
    entered = outer;
}

void *spill_map_scratch(size_t size)
{
    return size >= LARGE_SCRATCH && entered ? spill_map(entered, size) : NULL;
}
