#include "storage/lock_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    LOCK_FILE_SIZE = 68 << 10, /* room for 1,024 readers */
};

int lock_file_reserve(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return errno;
    int failure = posix_fallocate(descriptor, 0, LOCK_FILE_SIZE);
    close(descriptor);
    return failure;
}
