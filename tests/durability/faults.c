/* A bad disk, for LD_PRELOAD. While the file that FAULTS_FILE names holds "STEP VALUE PERIOD", one in every
 * PERIOD calls of that step on the store's file goes wrong:
 *
 *   write  a write of data pages fails with the errno VALUE
 *   short  it writes only VALUE bytes
 *   sync   the sync after those writes fails with the errno VALUE
 *   slow   it takes VALUE milliseconds longer
 *   stall  it waits until the file is gone
 *   kill   the process is killed with the signal VALUE instead
 *   meta   the write of the page that commits the transaction fails with the errno VALUE */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool is_store(int descriptor)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const char *name = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    return name && strcmp(name, "/data.mdb") == 0;
}

/* The fault's VALUE if it strikes this call, else 0. */
static int strikes(int descriptor, const char *step)
{
    static atomic_uint calls;
    const char *path = getenv("FAULTS_FILE");
    int file = path && is_store(descriptor) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return 0;
    char order[64] = "", *rest;
    bool named = read(file, order, sizeof order - 1) > 0 && strncmp(order, step, strlen(step)) == 0;
    close(file);
    if (!named)
        return 0;
    long value = strtol(order + strlen(step), &rest, 10), period = strtol(rest, NULL, 10);
    return period > 0 && ++calls % period == 0 ? (int)value : 0;
}

static bool fails(int descriptor, const char *step)
{
    int failure = strikes(descriptor, step);
    if (failure)
        errno = failure;
    return failure;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

/* LMDB writes the committing page through a second descriptor, which syncs by itself. */
ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    if (fails(descriptor, fcntl(descriptor, F_GETFL) & O_DSYNC ? "meta" : "write"))
        return -1;
    size_t most = (size_t)strikes(descriptor, "short");
    return REAL(pwrite)(descriptor, data, most && most < size ? most : size, offset);
}

ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    if (fails(descriptor, "write"))
        return -1;
    size_t most = (size_t)strikes(descriptor, "short");
    if (most && count > 0 && most < parts->iov_len)
        return write(descriptor, parts->iov_base, most);
    return REAL(writev)(descriptor, parts, count);
}

int fdatasync(int descriptor)
{
    if (fails(descriptor, "sync"))
        return -1;
    int deadly = strikes(descriptor, "kill");
    if (deadly)
        kill(getpid(), deadly);
    int delay_ms = strikes(descriptor, "slow");
    if (delay_ms)
        usleep((useconds_t)delay_ms * 1000);
    while (strikes(descriptor, "stall"))
        usleep(1000);
    return REAL(fdatasync)(descriptor);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
