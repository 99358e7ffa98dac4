#include "cli/common/instance.h"

#include "base/crypto.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* The name is a hash of the folder's inode and birth time, so there is nothing to write, to lose or to
 * restore by mistake. */
const char *instance_name(struct arena *arena, const char *data)
{
    struct statx folder = {0};
    if (statx(AT_FDCWD, data, 0, STATX_INO | STATX_BTIME, &folder) != 0)
        crypto_random(&folder, sizeof folder);
    uint64_t facts[] = {folder.stx_ino, (uint64_t)folder.stx_btime.tv_sec, folder.stx_btime.tv_nsec};
    struct digest digest = crypto_sha256((struct bytes){(const char *)facts, sizeof facts});
    return arena_format(arena, "%016" PRIx64, digest_word(&digest, 0));
}
