/* Serves the API, the WebSub callback and the console over HTTP, on one event loop. http/ is the protocol and
 * knows no route; api/, public/ and console/ hold the handlers; routes.c joins the two.
 *
 * One thread makes all these calls: server_bind() before anything else starts, so that a port in use leaves
 * nothing half made; server_start() when the other parts run; server_stop() before any of them stops. */
#pragma once

#include "base/error.h"
#include "server/http/app.h"

struct server;

/* Binds the listeners, reads the certificate and raises the limit on open files. `options` must outlive the
 * server. Clients that connect before server_start() wait. */
struct server *server_bind(const struct server_options *options, const struct log *log, struct error *error);

/* Such as "http://127.0.0.1:8470", with the port that was picked. NULL if there is no callback listener. */
const char *server_address(const struct server *server);
const char *server_callback_address(const struct server *server);

/* How many files the rest of the process may have open, beside the most connections. */
size_t server_spare_files(const struct server *server);

/* `app` is copied. */
bool server_start(struct server *server, const struct app *app, struct error *error);

/* Reads the certificate and key again, and logs the result. If they are unusable the old ones stay. */
void server_reload(struct server *server);

/* Accepts no more, ends streams and long polls, answers what was accepted, and frees the server. It need not
 * have been started. */
void server_stop(struct server *server);

/* For `tidings check`: what server_bind() would refuse in the options, short of binding. */
bool server_check(const struct server_options *options, struct error *error);
