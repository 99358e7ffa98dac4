/* Most commands are clients of a running server's API. This finds the server and the token, keeps one
 * connection alive, and turns a failed request into the invocation's error and an exit status. */
#pragma once

#include "base/buffer.h"
#include "cli/common/subcommand.h"

#include <curl/curl.h>
#include <jansson.h>

struct remote {
    struct invocation *invocation;
    bool json;           /* print for scripts */
    long status;         /* of the last reply */
    enum status failure; /* the kind of the last failure */

    const char *server;
    const char *key_pin; /* if set, it stands in for the usual checks of the certificate */
    const char *token;
    CURL *curl;
};

struct remote_request {
    const char *method; /* NULL: GET */
    const char *target; /* path and query */
    const char *content_type;
    struct bytes body;
    const char *header; /* a further one, as "Name: value" */

    /* If set, takes the body of a successful reply piece by piece. It sets the error when it fails. */
    bool (*receive)(void *context, struct bytes piece, struct error *error);
    void *context;
};

/* The flags that every client takes. */
extern const struct flag remote_flags[];

/* Runs `work` against the server that the invocation names. */
enum status remote_run(struct invocation *invocation, bool (*work)(struct remote *remote));

/* Adds the body of the reply to `reply`. Any status but 2xx is a failure. */
bool remote_send(struct remote *remote, const struct remote_request *request, struct buffer *reply);

/* These return the parsed reply, which the caller releases, or NULL for a failure. An empty reply is JSON's
 * null. */
json_t *remote_call(struct remote *remote, const struct remote_request *request);
json_t *remote_call_with(struct remote *remote, const char *method, const char *target, const json_t *body);
json_t *remote_get(struct remote *remote, const char *target);

/* Calls `work` for each of the command's operands. It reports one that is refused and goes on, so that one
 * dead feed does not hold up a list of them. */
bool remote_each_operand(struct remote *remote, bool (*work)(struct remote *remote, const char *operand));

/* Calls `visit` for each element of the list called `name`, over all its pages. */
bool remote_each(struct remote *remote, const char *target, const char *name,
                 void (*visit)(void *context, json_t *element), void *context);

/* The same, adding each element to `array`. */
bool remote_collect(struct remote *remote, const char *target, const char *name, json_t *array);

/* `target` with one more parameter, or as it is if `value` is NULL. These last as long as the invocation. */
const char *remote_query(struct remote *remote, const char *target, const char *name, const char *value);
const char *remote_record(struct remote *remote, const char *collection, const char *id);

/* Both set the error and return false. remote_misused() is for a mistake in the arguments. */
__attribute__((format(printf, 2, 3))) bool remote_fail(struct remote *remote, const char *format, ...);
bool remote_misused(struct remote *remote, const char *detail);

/* Forgets the last failure. */
void remote_forgive(struct remote *remote);
