/* GET /v1/backup. A thread of its own copies the store into a pipe, which the pool reads a piece at a time,
 * so a store of any size costs one piece of memory. A copy that fails cuts the connection short. */
#include "server/api/handlers.h"

#include "base/memory.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1024 * 1024,
    READ_END = 0,
    WRITE_END = 1,
};

struct backup {
    struct request *request;
    struct pool_job job;
    int pipe[2];
    pthread_t copier;
    bool copying; /* the copier has yet to be joined */
    bool ended;
    struct error failure;
};

static void *copy_store(void *argument)
{
    struct backup *backup = argument;
    store_copy(backup->request->app->store, backup->pipe[WRITE_END], &backup->failure);
    close(backup->pipe[WRITE_END]);
    return NULL;
}

/* A copier that is still writing finds the pipe broken, and gives up. */
static void end_copying(struct backup *backup)
{
    close(backup->pipe[READ_END]);
    pthread_join(backup->copier, NULL);
    backup->copying = false;
    backup->ended = true;
}

static void read_piece(struct pool_job *job)
{
    struct backup *backup = CONTAINER_OF(job, struct backup, job);
    struct buffer *out = &backup->request->out;
    ssize_t size =
        TEMP_FAILURE_RETRY(read(backup->pipe[READ_END], buffer_reserve(out, PIECE_SIZE), PIECE_SIZE));
    if (size > 0)
        out->size += (size_t)size;
    else
        end_copying(backup);
    if (size < 0)
        error_set(&backup->failure, ERROR_SYSTEM, "cannot read the copy");
    request_wake(backup->request);
}

static bool start_copying(struct backup *backup)
{
    if (pipe2(backup->pipe, O_CLOEXEC) != 0)
        return error_set(&backup->failure, ERROR_SYSTEM, "cannot make a pipe: %s", strerror(errno));
    fcntl(backup->pipe[WRITE_END], F_SETPIPE_SZ, PIECE_SIZE);
    backup->copying = true;
    backup->copier = thread_start("backup", copy_store, backup);
    return true;
}

static enum stream_step finish(struct backup *backup)
{
    const struct log *log = backup->request->app->log;
    if (backup->failure.code) {
        log_error(log, "backup failed", LOG_TEXT("error", backup->failure.detail));
        return STREAM_FAIL;
    }
    log_info(log, "backup sent");
    return STREAM_END;
}

static enum stream_step produce(struct request *request)
{
    struct backup *backup = request->state;
    if (backup->ended || (!backup->copying && !start_copying(backup)))
        return finish(backup);
    pool_submit(request->app->pool, POOL_BACKGROUND, &backup->job);
    return STREAM_BUSY;
}

static void release(struct request *request)
{
    struct backup *backup = request->state;
    if (!backup->copying)
        return;
    end_copying(backup);
    log_warn(request->app->log, "backup abandoned: the connection ended first");
}

void api_get_backup(struct request *request)
{
    static const struct stream_type type = {"application/octet-stream", produce, release};
    struct backup *backup = request->state = ARENA_NEW(&request->arena, struct backup, 1);
    backup->request = request;
    backup->job.run = read_piece;
    reply_header(request, "Content-Disposition", "attachment; filename=\"" STORE_FILE "\"");
    reply_header(request, "X-Accel-Buffering", "no");
    reply_stream(request, &type, 0);
}
