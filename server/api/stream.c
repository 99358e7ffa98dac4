/* GET /v1/stream: the log as Server-Sent Events. A piece is read only when the socket has taken the one
 * before, so the log itself is the queue. */
#include "server/api/reader.h"

#include "base/memory.h"
#include "server/api/handlers.h"
#include "server/http/input.h"

enum {
    PIECE_SIZE = 64 * 1024,
};

struct stream {
    struct reader reader;
    enum {
        READ_ON_LOOP,
        READ_ON_POOL, /* the last read did not get far enough to find anything */
        WAS_READ_ON_POOL,
    } next;
    struct pool_job job;
};

static void add_id(struct buffer *out, const struct cursor *cursor)
{
    buffer_add(out, BYTES("id: "));
    buffer_add_string(out, cursor->text);
    buffer_add_char(out, '\n');
}

static void begin_event(struct buffer *out, const struct cursor *cursor)
{
    add_id(out, cursor);
    buffer_add(out, BYTES("data: "));
}

static void end_event(struct buffer *out)
{
    buffer_add(out, BYTES("\n\n"));
}

/* An id without data moves a client's cursor on, and is no event. */
static void add_heartbeat(struct reader *reader, struct txn *txn)
{
    struct cursor cursor = event_log_resume_cursor(txn, reader->page.reached);
    struct buffer *out = &reader->request->out;
    buffer_add(out, BYTES(": heartbeat\n"));
    add_id(out, &cursor);
    buffer_add_char(out, '\n');
}

static void read_piece(struct reader *reader, enum query_effort effort, bool heartbeat_due)
{
    struct request *request = reader->request;
    struct txn *txn = store_read(request->app->store);
    size_t start = request->out.size;
    reader->page.count = 0;
    if (!reader_read(reader, txn, effort))
        request->out.size = start;
    else if (heartbeat_due && !reader->page.count)
        add_heartbeat(reader, txn);
    txn_end(txn);
}

static void read_on_pool(struct pool_job *job)
{
    struct reader *reader = &CONTAINER_OF(job, struct stream, job)->reader;
    read_piece(reader, EFFORT_PATIENT, true);
    request_wake(reader->request);
}

/* The client reconnects, and then gets the same error as an HTTP status. */
static enum stream_step end_with_error(struct request *request)
{
    buffer_format(&request->out, ": %s: %s\n\n", error_name(request->error.code), request->error.detail);
    return STREAM_END;
}

static enum stream_step produce(struct request *request)
{
    struct stream *stream = request->state;
    struct reader *reader = &stream->reader;
    /* The job starts in a call of its own: a wake-up left from a sleep could be mistaken for the job's end.
     */
    if (stream->next == READ_ON_POOL) {
        stream->next = WAS_READ_ON_POOL;
        pool_submit(request->app->pool, POOL_BACKGROUND, &stream->job);
        return STREAM_BUSY;
    }
    if (stream->next == READ_ON_LOOP) {
        bool slept = reader->asleep;
        reader_end_sleep(reader);
        read_piece(reader, EFFORT_QUICK, slept);
    }
    if (request->error.code)
        return end_with_error(request);
    stream->next = reader->page.state == PAGE_UNFINISHED ? READ_ON_POOL : READ_ON_LOOP;
    return reader->page.state == PAGE_AT_END && reader_sleep(reader) ? STREAM_IDLE : STREAM_MORE;
}

static void release(struct request *request)
{
    struct reader *reader = &((struct stream *)request->state)->reader;
    reader_end_sleep(reader);
    delivery_count(reader->delivery, CONSUMER_STREAM, -1);
}

static const struct stream_type event_stream = {"text/event-stream", produce, release};

void api_get_stream(struct request *request)
{
    struct stream *stream = request->state = ARENA_NEW(&request->arena, struct stream, 1);
    struct reader *reader = &stream->reader;
    stream->job.run = read_on_pool;
    reader_open(reader, request);
    reader->query.limit = SIZE_MAX;
    reader->query.byte_limit = PIECE_SIZE;
    reader->query.before_item = begin_event;
    reader->query.after_item = end_event;

    /* The header wins: a client that reconnects repeats its first URL. */
    const char *after = argument_text(request, "after", MAX_NAME);
    const char *last_id = request_header(request, "Last-Event-ID");
    bool resumes = !string_is_empty(last_id);
    struct txn *txn = store_read(request->app->store);
    reader_seek(reader, txn, resumes ? "Last-Event-ID" : "after", resumes ? last_id : after);
    buffer_add(&request->out, BYTES("retry: 1000\n"));
    add_heartbeat(reader, txn);
    bool ready = !request->error.code && txn_is_sound(txn, &request->error) && request_claim_stream(request);
    txn_end(txn);
    if (!ready) {
        request_refused(request);
        return;
    }
    delivery_count(reader->delivery, CONSUMER_STREAM, 1);
    reply_header(request, "X-Accel-Buffering", "no"); /* or nginx would hold events back */
    reply_stream(request, &event_stream, delivery_options(reader->delivery)->heartbeat);
}
