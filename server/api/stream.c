/* GET /v1/stream: the log as Server-Sent Events. A piece is read only when the socket has taken the one
 * before, so the log itself is the queue. */
#include "server/api/reader.h"

#include "server/api/handlers.h"
#include "server/http/input.h"

enum {
    PIECE_SIZE = 64 * 1024,
};

struct stream {
    struct reader reader;
    bool has_slept; /* since it last read */
    bool has_piece; /* from the pool */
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
    struct cursor cursor = event_log_resume_cursor(txn, reader->consumer.page.reached);
    struct buffer *out = &reader->request->out;
    buffer_add(out, BYTES(": heartbeat\n"));
    add_id(out, &cursor);
    buffer_add_char(out, '\n');
}

static void add_heartbeat_if_empty(struct reader *reader, struct txn *txn)
{
    if (!reader->request->error.code && !reader->consumer.page.count)
        add_heartbeat(reader, txn);
}

static void piece_was_read(struct consumer *consumer, struct txn *txn)
{
    struct reader *reader = reader_of(consumer);
    add_heartbeat_if_empty(reader, txn);
    txn_end(txn);
    request_wake(reader->request);
}

/* False if the pool must go on with it. */
static bool read_piece(struct stream *stream)
{
    struct reader *reader = &stream->reader;
    struct txn *txn = store_read(reader->request->app->store);
    bool is_read = reader_read(reader, txn);
    if (is_read && stream->has_slept)
        add_heartbeat_if_empty(reader, txn);
    stream->has_slept = false;
    txn_end(txn);
    return is_read;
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
    struct consumer *consumer = &stream->reader.consumer;
    /* Reading waits for the next call, or a wake-up left from the sleep could be taken for the pool's. */
    if (consumer_end_sleep(consumer)) {
        stream->has_slept = true;
        return STREAM_MORE;
    }
    if (!stream->has_piece && !read_piece(stream)) {
        stream->has_piece = true;
        consumer_continue(consumer);
        return STREAM_BUSY;
    }
    stream->has_piece = false;
    if (request->error.code)
        return end_with_error(request);
    return consumer_sleep(consumer) ? STREAM_IDLE : STREAM_MORE;
}

static void release(struct request *request)
{
    consumer_close(&((struct stream *)request->state)->reader.consumer);
    delivery_count(request->app->delivery, CONSUMER_STREAM, -1);
}

static const struct consumer_type piece_type = {1, reader_is_wanted, piece_was_read, .wake = reader_wake};
static const struct stream_type event_stream = {"text/event-stream", produce, release};

void api_get_stream(struct request *request)
{
    struct stream *stream = request->state = ARENA_NEW(&request->arena, struct stream, 1);
    struct reader *reader = &stream->reader;
    reader_open(reader, request, &piece_type);
    reader->consumer.query.byte_limit = PIECE_SIZE;
    reader->consumer.query.before_item = begin_event;
    reader->consumer.query.after_item = end_event;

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
    delivery_count(request->app->delivery, CONSUMER_STREAM, 1);
    reply_header(request, "X-Accel-Buffering", "no"); /* or nginx would hold events back */
    reply_stream(request, &event_stream, delivery_options(request->app->delivery)->heartbeat);
}
