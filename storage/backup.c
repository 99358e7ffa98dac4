/*     copier -> pipe -> spooler -> spool file -> reader
 *
 * The spooler ends when the pipe does, or when the disk runs short. The reader then takes what is left in the
 * spool file, the piece that the spooler could not write, and the rest of the pipe. */
#include "storage/backup.h"

#include "base/clock.h"
#include "base/memory.h"
#include "storage/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1 << 20,
    READ_END = 0,
    WRITE_END = 1,
};

struct backup {
    struct store *store;
    pthread_t copier, spooler;
    int pipe[2];
    atomic_bool whole; /* set before the pipe is closed; if not, `failure` is */
    struct error failure;

    int spool;
    uint64_t spool_limit;
    atomic_uint_fast64_t written, taken; /* offsets in the spool file */
    struct wakeup progress;
    atomic_bool spooling, abandoned;
    struct buffer unspooled; /* the spooler's while `spooling`, then the reader's */
    size_t unspooled_taken;
};

static void *run_copier(void *argument)
{
    struct backup *backup = argument;
    backup->whole = environment_copy(&backup->store->environment, backup->pipe[WRITE_END], &backup->failure);
    close(backup->pipe[WRITE_END]);
    return NULL;
}

static ssize_t read_pipe(struct backup *backup, struct buffer *out, size_t size)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(backup->pipe[READ_END], buffer_reserve(out, size), size));
    out->size += (size_t)GREATER(got, 0);
    return got;
}

static void *run_spooler(void *argument)
{
    struct backup *backup = argument;
    struct buffer *piece = &backup->unspooled;
    while (!backup->abandoned && backup->written - backup->taken + PIECE_SIZE <= backup->spool_limit &&
           read_pipe(backup, piece, PIECE_SIZE) > 0 &&
           pwrite(backup->spool, piece->data, piece->size, (off_t)backup->written) == (ssize_t)piece->size) {
        backup->written += piece->size;
        piece->size = 0;
        wakeup_signal(&backup->progress);
    }
    backup->spooling = false;
    wakeup_signal(&backup->progress);
    return NULL;
}

/* The spool may take three quarters of the free disk. The rest is for the store's own growth. */
static void open_spool(struct backup *backup)
{
    backup->spool = open(backup->store->environment.folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    struct statvfs disk;
    if (backup->spool >= 0 && fstatvfs(backup->spool, &disk) == 0)
        backup->spool_limit = (uint64_t)disk.f_bavail * disk.f_frsize / 4 * 3;
}

struct backup *backup_start(struct store *store, struct error *error)
{
    struct backup *backup = memory_zeroed(sizeof *backup);
    if (pipe2(backup->pipe, O_CLOEXEC) != 0) {
        error_set(error, ERROR_SYSTEM, "cannot make a pipe: %s", strerror(errno));
        free(backup);
        return NULL;
    }
    fcntl(backup->pipe[WRITE_END], F_SETPIPE_SZ, PIECE_SIZE);
    backup->store = store;
    backup->spooling = true;
    open_spool(backup);
    wakeup_init(&backup->progress);
    backup->copier = thread_start("backup", run_copier, backup);
    backup->spooler = thread_start("spooler", run_spooler, backup);
    return backup;
}

/* What has been read goes back to the disk, so a reader that keeps up costs next to none. */
static ssize_t read_spool(struct backup *backup, struct buffer *out, size_t size)
{
    size = (size_t)LESSER(size, backup->written - backup->taken);
    ssize_t got = pread(backup->spool, buffer_reserve(out, size), size, (off_t)backup->taken);
    if (got <= 0)
        return -1;
    out->size += (size_t)got;
    off_t from = (off_t)(backup->taken / PIECE_SIZE * PIECE_SIZE);
    backup->taken += (uint64_t)got;
    off_t to = (off_t)(backup->taken / PIECE_SIZE * PIECE_SIZE);
    if (to > from)
        fallocate(backup->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, from, to - from);
    return got;
}

static ssize_t read_next(struct backup *backup, struct buffer *out, size_t size)
{
    while (backup->spooling && backup->taken == backup->written)
        wakeup_wait(&backup->progress, DAY);
    if (backup->taken < backup->written)
        return read_spool(backup, out, size);

    struct bytes rest =
        bytes_take(bytes_skip(buffer_bytes(&backup->unspooled), backup->unspooled_taken), size);
    if (!rest.size)
        return read_pipe(backup, out, size);
    buffer_add(out, rest);
    backup->unspooled_taken += rest.size;
    return (ssize_t)rest.size;
}

bool backup_read(struct backup *backup, struct buffer *out, size_t size, struct error *error)
{
    ssize_t got = read_next(backup, out, size);
    if (got < 0)
        return error_set(error, ERROR_SYSTEM, "cannot read the copy: %s", strerror(errno));
    if (got > 0 || backup->whole)
        return true;
    *error = backup->failure;
    return false;
}

void backup_end(struct backup *backup)
{
    if (!backup)
        return;
    backup->abandoned = true;
    pthread_join(backup->spooler, NULL);
    close(backup->pipe[READ_END]); /* a copier that is still writing finds the pipe broken, and gives up */
    pthread_join(backup->copier, NULL);
    if (backup->spool >= 0)
        close(backup->spool);
    wakeup_destroy(&backup->progress);
    buffer_free(&backup->unspooled);
    free(backup);
}
