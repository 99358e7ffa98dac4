#include "cli/check/stand_in.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "cli/common/file.h"
#include "server/http/listener.h"

#include <microhttpd.h>
#include <stdlib.h>

enum {
    LARGEST_PEM = 1 << 20,
};

struct stand_in {
    struct MHD_Daemon *daemon;
    struct buffer kept_path; /* of /healthz behind a proxy that does not strip its prefix */
    struct buffer health, certificate, key;
};

/* The status is always 503, so a hub or a load balancer that calls meanwhile takes the server for down. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)method, (void)version, (void)upload, (void)upload_size, (void)state;
    struct stand_in *stand_in = context;
    bool asks_health = bytes_equal(bytes_of(path), BYTES("/healthz")) ||
                       bytes_equal(bytes_of(path), buffer_bytes(&stand_in->kept_path));
    struct MHD_Response *response = MHD_create_response_from_buffer(
        asks_health ? stand_in->health.size : 0, stand_in->health.data, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_SERVICE_UNAVAILABLE, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Daemon *start_daemon(struct stand_in *stand_in, const struct server_options *options,
                                       int socket)
{
    if (!options->tls_cert)
        return MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, stand_in,
                                MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_END);
    struct error ignored;
    if (!file_read(options->tls_cert, LARGEST_PEM, &stand_in->certificate, &ignored) ||
        !file_read(options->tls_key, LARGEST_PEM, &stand_in->key, &ignored))
        return NULL;
    return MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_TLS, 0, NULL, NULL, answer, stand_in,
                            MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_HTTPS_MEM_CERT,
                            buffer_string(&stand_in->certificate), MHD_OPTION_HTTPS_MEM_KEY,
                            buffer_string(&stand_in->key), MHD_OPTION_END);
}

struct stand_in *stand_in_start(const struct server_options *options, const char *address,
                                const char *instance)
{
    struct listener listener;
    struct error ignored;
    if (!address || !listener_open(&listener, "listen", address, "http", &ignored))
        return NULL;
    struct stand_in *stand_in = memory_zeroed(sizeof *stand_in);
    json_open_object(&stand_in->health, NULL);
    json_put_string(&stand_in->health, "instance", instance);
    json_close_object(&stand_in->health);
    url_add_unescaped(&stand_in->kept_path, url_split(bytes_of(options->public_url)).path);
    buffer_add_string(&stand_in->kept_path, "/healthz");
    stand_in->daemon = start_daemon(stand_in, options, listener.descriptor);
    if (!stand_in->daemon)
        listener_close(&listener);
    return stand_in;
}

void stand_in_stop(struct stand_in *stand_in)
{
    if (!stand_in)
        return;
    if (stand_in->daemon)
        MHD_stop_daemon(stand_in->daemon);
    buffer_free(&stand_in->health);
    buffer_free(&stand_in->kept_path);
    buffer_free(&stand_in->certificate);
    buffer_free(&stand_in->key);
    free(stand_in);
}
