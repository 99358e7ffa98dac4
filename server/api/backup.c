/* GET /v1/backup. The pool reads the copy a piece at a time, so a store of any size costs one piece of
 * memory. A copy that fails cuts the connection short. */
#include "server/api/handlers.h"

#include "base/memory.h"
#include "storage/backup.h"

enum {
    PIECE_SIZE = 1024 * 1024,
};

struct download {
    struct request *request;
    struct pool_job job;
    struct backup *backup; /* NULL before the first piece and after the last */
    bool ended;
    struct error failure;
};

static void read_piece(struct pool_job *job)
{
    struct download *download = CONTAINER_OF(job, struct download, job);
    struct request *request = download->request;
    if (!download->backup)
        download->backup = backup_start(request->app->store, &download->failure);
    download->ended = !download->backup ||
                      !backup_read(download->backup, &request->out, PIECE_SIZE, &download->failure) ||
                      !request->out.size;
    if (download->ended) {
        backup_end(download->backup);
        download->backup = NULL;
    }
    request_wake(request);
}

static enum stream_step produce(struct request *request)
{
    struct download *download = request->state;
    if (!download->ended) {
        pool_submit(request->app->pool, POOL_BACKGROUND, &download->job);
        return STREAM_BUSY;
    }
    if (download->failure.code) {
        log_error(request->app->log, "backup failed", LOG_TEXT("error", download->failure.detail));
        return STREAM_FAIL;
    }
    log_info(request->app->log, "backup sent");
    return STREAM_END;
}

static void release(struct request *request)
{
    struct download *download = request->state;
    if (!download->backup)
        return;
    backup_end(download->backup);
    log_warn(request->app->log, "backup abandoned: the connection ended first");
}

void api_get_backup(struct request *request)
{
    static const struct stream_type type = {"application/octet-stream", produce, release};
    struct download *download = request->state = ARENA_NEW(&request->arena, struct download, 1);
    download->request = request;
    download->job.run = read_piece;
    reply_header(request, "Content-Disposition", "attachment; filename=\"" STORE_FILE "\"");
    reply_header(request, "X-Accel-Buffering", "no");
    reply_stream(request, &type, 0);
}
