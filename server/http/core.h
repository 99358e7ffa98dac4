/* What the files of the HTTP core share. One thread runs the event loop and libmicrohttpd within it, and owns
 * everything here unless a comment says otherwise. Other threads reach it through the inbox alone. */
#pragma once

#include "base/crypto.h"
#include "base/shares.h"
#include "cluster/cluster.h"
#include "server/http/listener.h"
#include "server/http/route.h"
#include "server/http/status.h"
#include "server/http/tls.h"

#include <microhttpd.h>
#include <pthread.h>
#include <stdatomic.h>

#define NEVER INT64_MAX

struct server;

/* A descriptor that the loop's epoll watches. */
struct event_source {
    void (*ready)(struct server *server, struct event_source *source);
};

/* A listening socket in the loop. */
struct acceptor {
    struct event_source source;
    struct listener listener;
    bool public_only;
};

enum connection_phase {
    /* Waiting for the client, which is dropped at the deadline, or sooner to make room. */
    PHASE_IDLE, /* until a request's headers are whole */
    PHASE_RECEIVING,
    PHASE_SENDING,
    PHASE_LINGERING, /* answered before its body was read: see connections.c */
    /* Waiting for the server. */
    PHASE_WORKING,
    PHASE_SLEEPING, /* a wait or an idle stream, until the deadline */
    PHASE_DROPPED,
};

struct connection {
    struct event_source source;
    int descriptor;
    uint64_t host; /* the client's, as an owner */
    struct MHD_Connection *http;
    struct certificate *certificate;
    struct exchange *exchange; /* NULL between requests */
    enum connection_phase phase;
    int64_t since, deadline; /* on the steady clock */
    bool public_only;
    bool watched, disconnected;
    bool unread; /* the client may still be sending a body that was refused */
    TAILQ_ENTRY(connection) link;
};

TAILQ_HEAD(connection_list, connection);

/* What another thread has to tell the loop about a request. */
enum mail {
    MAIL_ANSWER = 1 << 0,
    MAIL_WAIT = 1 << 1,
    MAIL_WAKE = 1 << 2,
    MAIL_CAUGHT_UP = 1 << 3,
};

enum request_stage {
    STAGE_HEADERS,
    STAGE_CATCHING_UP, /* with the cluster */
    STAGE_BODY,
    STAGE_HANDLER,
};

struct name_value {
    const char *name;
    struct bytes value;
};

/* A request and its reply. */
struct exchange {
    struct request request;
    struct server *server;
    struct connection *connection;
    const struct route *route;
    int64_t began;
    bool head;
    struct name_value *arguments;
    size_t argument_count;
    size_t announced_size; /* of the body; 0 if it is chunked */
    struct buffer body;    /* its size is charged to the memory budget */
    uint64_t body_account; /* and to this one of `body_shares` */
    enum request_stage stage;
    struct catch_up catch_up;
    enum freshness freshness;
    bool answered; /* the loop has been handed the reply */
    bool woken;

    /* The request's owner writes these, and then tells the loop. */
    struct pool_job job;
    request_handler *next;
    bool claimed;          /* it counts among the streams */
    uint64_t stream_owner; /* in whose share */
    unsigned status;
    const char *content_type;
    struct bytes content;
    struct name_value *headers;
    size_t header_count;
    int64_t timeout; /* of the wait, or between a stream's heartbeats */
    void (*resume)(struct request *request, enum wake_reason why);
    const struct stream_type *stream;

    bool told_of_stop;
    enum stream_step step; /* what follows once `request.out` is sent */
    size_t sent;

    /* Under the inbox's lock. It is in the inbox while it has mail. */
    unsigned mail;
    TAILQ_ENTRY(exchange) link;
};

struct inbox {
    pthread_mutex_t lock;
    TAILQ_HEAD(, exchange) exchanges;
    size_t count;
    bool asleep; /* the loop must be woken */
    bool stop;
    int wakeup; /* an eventfd */
};

struct server {
    const struct server_options *options;
    const struct log *log;
    struct app app;
    const struct route *routes;
    size_t route_count;
    struct digest admin_hash;
    struct bytes prefix; /* the public URL's path, without a trailing slash */
    struct tls *tls;     /* NULL for plain HTTP */
    struct acceptor acceptors[2];
    size_t acceptor_count;
    size_t max_connections;

    struct MHD_Daemon *daemon;
    struct MHD_Response *no_content;
    int epoll;
    pthread_t thread, loop_thread; /* one thread: set by its starter, and by itself */
    bool running;
    struct inbox inbox;

    int64_t now;
    int64_t next_check;                  /* no deadline lies before it */
    int64_t paused_until;                /* 0: accepting */
    int64_t stop_by;                     /* 0: not stopping */
    struct connection_list clients_turn; /* longest waiting first */
    struct connection_list sleeping;
    const struct acceptor *accepting; /* where the newest connection came in */
    struct exchange *handling;        /* during a handler that runs on the loop */
    size_t exchanges, ended_this_turn;
    struct shares body_shares; /* in bytes */

    /* Any thread may read these. */
    atomic_bool out_of_time; /* `stop_by` has passed */
    atomic_size_t connections, streams;
    pthread_mutex_t streams_lock;
    struct shares stream_shares; /* under that lock. `streams` repeats its total for the loop */
    atomic_uint_fast64_t replies[STATUS_CLASSES], dropped;
};

static inline struct exchange *exchange_of(struct request *request)
{
    return (struct exchange *)request;
}

/* loop.c */
bool loop_start(struct server *server, struct error *error);
void loop_stop(struct server *server);
bool loop_watch(struct server *server, int operation, int descriptor, unsigned events,
                struct event_source *source);
void loop_post(struct exchange *exchange, enum mail mail); /* any thread */
void loop_discard_mail(struct exchange *exchange);

/* connections.c */
void connections_accept(struct server *server, struct event_source *acceptor);
void connections_notify(void *context, struct MHD_Connection *http, void **socket_context,
                        enum MHD_ConnectionNotificationCode code);
void connections_check(struct server *server);
void connections_close_acceptors(struct server *server);
void connection_enter(struct server *server, struct connection *connection, enum connection_phase phase,
                      int64_t timeout);
void connection_extend_deadline(struct server *server, struct connection *connection, size_t bytes);

/* intake.c */
enum MHD_Result intake_step(void *context, struct MHD_Connection *http, const char *path, const char *method,
                            const char *version, const char *upload, size_t *upload_size,
                            void **request_context);
void intake_end(void *context, struct MHD_Connection *http, void **request_context,
                enum MHD_RequestTerminationCode code);

/* admission.c: finds the route and checks all that can be checked before the body. False if it has refused,
 * by `request.error` or by a reply. */
bool admission_check(struct exchange *exchange, const char *method, const char *path);

/* A body may take long to arrive. Refuses the request if its token has been revoked meanwhile. */
void admission_check_again(struct request *request);

/* After admission_check(): whether what other nodes have done lately could change the answer. */
bool admission_needs_catch_up(struct exchange *exchange);

/* cors.c. For a preflight, the method that the browser asks about; else NULL. */
const char *cors_preflight_method(struct request *request, const char *method);

/* Replies, or refuses by `request.error`. The exchange has the route that is asked about, if there is one. */
void cors_answer_preflight(struct exchange *exchange);

/* For every reply, errors too: a page that cannot read a 401 sees only a network failure. */
void cors_add_headers(struct exchange *exchange);

/* request.c: as request_continue(), but by pool_offer(). */
bool request_offer(struct request *request, request_handler *next);

/* reply.c */
void reply_refusal(struct request *request, unsigned status, const char *code, const char *detail);
enum MHD_Result reply_send(struct exchange *exchange);

/* waiting.c */
void waiting_return_stream(struct exchange *exchange);
void waiting_begin(struct exchange *exchange);
void waiting_wake(struct exchange *exchange);
void waiting_end(struct exchange *exchange, enum wake_reason why);
ssize_t waiting_read_stream(void *context, uint64_t position, char *piece, size_t room);
