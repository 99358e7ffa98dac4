/* One HTTP request, as its handler sees it. By then the route, the token, the scope, the names of the query's
 * arguments and the body's size have been checked, and the whole body is there.
 *
 * A request has one owner at a time, on any thread: first the handler, then whatever job or callback it hands
 * the request to. The owner answers exactly once with a reply_ function, now or later, and then never touches
 * the request again. Until then it stays valid, even if the client leaves or the server is stopping. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/pool.h"
#include "catalog/authors.h"
#include "catalog/tokens.h"
#include "server/http/app.h"

struct request;
typedef void request_handler(struct request *request);

struct access {
    enum scope scope;       /* SCOPE_NONE on a public route */
    uint64_t token;         /* its id; 0 for the server's own admin token */
    struct digest hash;     /* of that token, unless its id is 0 */
    const char *subscriber; /* the one that it is bound to, or NULL */
    uint64_t purges; /* how many there had been when the request began; set only on routes that write */
};

struct request {
    const struct app *app;
    const struct server_options *options;
    struct access access;
    const char *subscriber; /* the one that its commands are for, or NULL; see request_subscriber() */
    const char *path;       /* as it was sent, but without the public URL's prefix */
    const char *parameter;  /* what the route's {braces} stand for, decoded; or "" */
    struct bytes body;      /* as received, with a NUL after it */
    bool oversized;         /* the body was past the limit, and dropped; only on a BODY_PUSH route */

    struct arena arena;
    struct buffer out;   /* the reply's body */
    struct error error;  /* the first thing that was wrong: see request_refused() */
    struct json_t *json; /* the body, once body_read() has parsed it */
    void *state;         /* the handler's own */
};

/* The first header of that name in any letter case, trimmed; NULL if there is none. */
const char *request_header(struct request *request, const char *name);

/* public-url, or without one the address by which the client came. It ends in no slash. */
const char *request_base_url(struct request *request);

/* A query argument, decoded and unchecked; NULL data if there is none. input.h has the typed readers. */
struct bytes request_argument(struct request *request, const char *name);
/* The same for each value of a repeated one in turn. `*position` starts as 0. */
struct bytes request_next_argument(struct request *request, const char *name, size_t *position);

struct author request_author(const struct request *request);

/* Submits a command in the name of the request's author. If its token has been revoked or its subscriber
 * purged by the time that the command is applied, nothing changes, and the outcome is the error of
 * author_may_write(). */
#define REQUEST_SUBMIT(request, name, command, done, context)                                                \
    request_submit(request, &name##_command_type, (const struct name##_command *){command}, done, context)
void request_submit(struct request *request, const struct command_type *type, const void *command,
                    command_done *done, void *context);

/* So that no handler can forget that check, the ways to write without it do not compile in server/. */
#undef STORE_SUBMIT
#undef STORE_SUBMIT_FOR
#undef STORE_APPLY
#pragma GCC poison store_submit store_apply

/* Answering. HEAD is served by the handler of GET: the body is left out for it. */

/* Before the reply. Both strings must last as long as the request. */
void reply_header(struct request *request, const char *name, const char *value);

/* These send `request->out`. */
void reply_json(struct request *request, unsigned status);
void reply_as(struct request *request, unsigned status, const char *content_type);

/* `body` is not copied: it is static, or in the request's arena. */
void reply_bytes(struct request *request, unsigned status, const char *content_type, struct bytes body);
void reply_empty(struct request *request, unsigned status);

/* A problem whose status follows from the code; a 503 gets Retry-After. `out` is discarded. */
void reply_error(struct request *request, const struct error *error);
__attribute__((format(printf, 3, 4))) void reply_problem(struct request *request, enum error_code code,
                                                         const char *format, ...);
void reply_error_as(struct request *request, unsigned status, const struct error *error);

/* Replaces `out` with a problem's object, left open for further members. */
void reply_open_problem(struct request *request, unsigned status, const char *code, const char *detail);
#define PROBLEM_TYPE "application/problem+json"

/* Records what is wrong, unless something is already. Always false. */
__attribute__((format(printf, 3, 4))) bool request_fail(struct request *request, enum error_code code,
                                                        const char *format, ...);

/* If `request->error` is set, answers with it and returns true. */
bool request_refused(struct request *request);

/* Ends a snapshot and answers: with 500 or 503 if it was unsound, else with `request->error` if that is set,
 * else with `out` as JSON. */
void reply_from(struct request *request, struct txn *txn, unsigned status);

/* Handing the request to its next owner. */

/* Whom its work is charged to: see catalog/owner.h. */
uint64_t request_owner(struct request *request);

/* Runs `next` on the pool. */
void request_continue(struct request *request, enum pool_queue queue, request_handler *next);

/* For long work, between its steps. False, with `request->error` set, if the client has left, or if the
 * server is stopping and its stop_timeout has passed. */
bool request_is_awaited(struct request *request);

/* The second of those alone. */
bool request_is_out_of_time(struct request *request);

enum wake_reason {
    WAKE_SIGNALLED,
    WAKE_TIMED_OUT,
    WAKE_DISCONNECTED, /* the client has gone: answer anything */
    WAKE_STOPPING,     /* comes once; a wait after it ends with the server's stop_timeout at the latest */
};

/* Sleeps. `resume` runs once, on the event loop, and is the request's next owner. */
void request_wait(struct request *request, int64_t timeout,
                  void (*resume)(struct request *request, enum wake_reason why));

/* Ends the current or else the next wait, or a stream's sleep. Any thread may call, but must know that the
 * request still exists. So keep waiting requests in a list, call this under the list's lock, and have the
 * owner take the request off the list before it answers (for a stream, in `release`). */
void request_wake(struct request *request);

/* Counts the request, until it ends, among the max_streams that may stay open for long. If there are that
 * many already, sets `request->error` (a 503) and returns false. */
bool request_claim_stream(struct request *request);

enum stream_step {
    STREAM_MORE, /* send `out`, and call again */
    STREAM_IDLE, /* send `out`, and call again when woken or after `heartbeat` */
    STREAM_BUSY, /* a job has the request and will wake it: until then nothing is touched, called or released
                  */
    STREAM_END,  /* send `out`, and end */
    STREAM_FAIL, /* cut the connection, so that the client knows that the body is not whole */
};

/* Both functions run on the event loop. */
struct stream_type {
    const char *content_type;
    /* Adds to `request->out`. It is called only when the socket has taken all that came before, so a stalled
     * reader costs one piece, until client_timeout drops it. */
    enum stream_step (*produce)(struct request *request);
    /* The end, for whatever reason (HEAD too: then nothing is produced). May be NULL. */
    void (*release)(struct request *request);
};

/* A 200 of unknown length, starting with what is in `out`. An idle stream ends when its client leaves or the
 * server stops. `heartbeat` may be 0. */
void reply_stream(struct request *request, const struct stream_type *type, int64_t heartbeat);
