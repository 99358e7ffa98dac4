/* LMDB's copy walks the trees, which touches the file's pages in no order, and the map does not read ahead.
 * From a cold cache that is one small read for each page. So a second thread reads the file from start to end
 * meanwhile, which the disk does many times faster, and the walk soon finds its pages in memory. */
#include "storage/internal.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PREFETCH_PIECE = 1 << 20,
};

struct prefetch {
    int folder;
    atomic_bool needless;
};

static void *run_prefetch(void *argument)
{
    struct prefetch *prefetch = argument;
    int file = openat(prefetch->folder, STORE_FILE, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL);
    char *piece = memory_resize(NULL, PREFETCH_PIECE);
    while (!prefetch->needless && read(file, piece, PREFETCH_PIECE) > 0)
        continue;
    free(piece);
    close(file);
    return NULL;
}

bool environment_copy(struct environment *environment, int descriptor, struct error *error)
{
    struct prefetch prefetch = {.folder = environment->folder_descriptor};
    pthread_t prefetcher = thread_start("prefetch", run_prefetch, &prefetch);
    pthread_rwlock_rdlock(&environment->map_lock);
    int failure =
        environment->lmdb ? mdb_env_copyfd2(environment->lmdb, descriptor, MDB_CP_COMPACT) : MDB_PANIC;
    pthread_rwlock_unlock(&environment->map_lock);
    prefetch.needless = true;
    pthread_join(prefetcher, NULL);
    return !failure || error_set(error, ERROR_SYSTEM, "cannot copy the store: %s", failure_text(failure));
}
