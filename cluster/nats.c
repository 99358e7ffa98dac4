#include "cluster/nats.h"

#include "base/clock.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <stdio.h>

#define SPELLED(text) #text
#define DOTTED(major, minor) SPELLED(major) "." SPELLED(minor)
/* Its structs change between minor versions, so only the version that was compiled against will do. */
#define LIBRARY_VERSION DOTTED(NATS_VERSION_MAJOR, NATS_VERSION_MINOR)
#define ANSWER_TIMEOUT (2 * SECOND)
#define NANOSECONDS(duration) ((duration)*1000000)

enum {
    LARGEST_PIECE = 256 << 10,
    FOLLOWER_BUFFER = 128 << 20,
};

static bool load(struct nats *nats, struct error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define NATS_ROW(name) {#name, offsetof(struct nats, name)},
        NATS_FUNCTIONS(NATS_ROW)};
    void *library = dlopen("libnats.so." LIBRARY_VERSION, RTLD_NOW);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;
        if (!function)
            return error_set(error, ERROR_INVALID,
                             "--nats needs libnats (Debian: apt install libnats" LIBRARY_VERSION "): %s",
                             dlerror());
        memcpy((char *)nats + functions[i].offset, &function, sizeof function);
    }
    return true;
}

static void on_disconnect(natsConnection *connection, void *context)
{
    struct nats *nats = context;
    nats->disconnections++;
    if (!nats->natsConnection_IsClosed(connection))
        log_warn(nats->log, "lost the connection to NATS");
}

/* Without a handler libnats prints these errors itself. */
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context)
{
    const struct nats *nats = context;
    (void)connection;
    (void)subscription;
    log_warn(nats->log, "trouble with NATS", LOG_TEXT("error", nats->natsStatus_GetText(status)));
}

/* libnats takes such a port, and then reports only that no server is available. */
static bool has_impossible_port(const char *url)
{
    const char *colon = strrchr(url, ':');
    uint64_t port;
    return colon && bytes_to_number(bytes_of(colon + 1), &port) && port > UINT16_MAX;
}

static natsStatus set_servers(struct nats *nats)
{
    struct arena arena = {0};
    const char **urls = NULL;
    size_t count = 0;
    bool valid = true;
    for (struct bytes rest = bytes_of(nats->options->urls); rest.size; count++) {
        urls = arena_extend(&arena, urls, count, sizeof *urls);
        urls[count] = arena_string(&arena, bytes_trim(bytes_cut(&rest, ',')));
        valid &= !has_impossible_port(urls[count]);
    }
    natsStatus status =
        valid ? nats->natsOptions_SetServers(nats->settings, urls, (int)count) : NATS_INVALID_ARG;
    arena_free(&arena);
    return status;
}

/* libnats reads the file only as it connects, and its error then looks like a fault that may pass. */
static bool holds_credentials(const char *path)
{
    char start[4096];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    struct bytes text = {start, fread(start, 1, sizeof start, file)};
    fclose(file);
    return bytes_find(text, BYTES("USER JWT"));
}

static bool set_security(struct nats *nats, struct error *error)
{
    const struct cluster_options *options = nats->options;
    bool has_ca = !string_is_empty(options->ca_file), has_cert = !string_is_empty(options->cert);
    if (has_ca || has_cert || strstr(options->urls, "tls://"))
        nats->natsOptions_SetSecure(nats->settings, true);
    if (has_ca && nats->natsOptions_LoadCATrustedCertificates(nats->settings, options->ca_file) != NATS_OK)
        return error_set(error, ERROR_INVALID, "nats-ca-file: cannot read a certificate from %s",
                         options->ca_file);
    if (has_cert &&
        nats->natsOptions_LoadCertificatesChain(nats->settings, options->cert, options->key) != NATS_OK)
        return error_set(error, ERROR_INVALID, "nats-cert, nats-key: cannot read %s and its key",
                         options->cert);
    if (string_is_empty(options->credentials))
        return true;
    if (!holds_credentials(options->credentials))
        return error_set(error, ERROR_INVALID, "nats-credentials: %s holds no NATS user JWT",
                         options->credentials);
    nats->natsOptions_SetUserCredentialsFromFiles(nats->settings, options->credentials, NULL);
    return true;
}

bool nats_open(struct nats *nats, const struct cluster_options *options, const struct log *log,
               struct error *error)
{
    nats->options = options;
    nats->log = log;
    pthread_mutex_init(&nats->ending_lock, NULL);
    snprintf(nats->log_subject, sizeof nats->log_subject, "%s.log", options->stream);
    if (!*options->stream || strlen(options->stream) > 100 || strpbrk(options->stream, " \t\r\n.*>/\\"))
        return error_set(error, ERROR_INVALID, "nats-stream: use at most 100 letters, digits, - and _");
    if (!load(nats, error))
        return false;
    if (nats->natsOptions_Create(&nats->settings) != NATS_OK || set_servers(nats) != NATS_OK)
        return error_set(error, ERROR_INVALID,
                         "nats: expected URLs such as nats://10.0.0.1:4222, with commas");

    nats->natsOptions_SetName(nats->settings, options->node);
    nats->natsOptions_SetSendAsap(nats->settings, true);
    nats->natsOptions_SetMaxReconnect(nats->settings, -1);
    nats->natsOptions_SetReconnectWait(nats->settings, SECOND / 4);
    nats->natsOptions_SetPingInterval(nats->settings, 2 * SECOND); /* a frozen server is left in seconds */
    nats->natsOptions_SetMaxPingsOut(nats->settings, 2);
    nats->natsOptions_SetFailRequestsOnDisconnect(nats->settings, true);
    nats->natsOptions_SetDisconnectedCB(nats->settings, on_disconnect, nats);
    nats->natsOptions_SetErrorHandler(nats->settings, on_error, nats);
    return set_security(nats, error);
}

bool nats_connect(struct nats *nats, struct error *error)
{
    if (nats->jetstream)
        return true;
    natsStatus status = nats->natsConnection_Connect(&nats->connection, nats->settings);
    if (status == NATS_OK)
        status = nats->natsConnection_JetStream(&nats->jetstream, nats->connection,
                                                &(jsOptions){.Wait = ANSWER_TIMEOUT});
    if (status == NATS_OK)
        return true;
    /* libnats's longer text may quote a URL, with its password. */
    bool refused = status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR ||
                   status == NATS_INVALID_ARG || status == NATS_SECURE_CONNECTION_REQUIRED ||
                   status == NATS_SECURE_CONNECTION_WANTED;
    return error_set(error, refused ? ERROR_INVALID : ERROR_UNAVAILABLE,
                     "cannot connect to NATS: %s; check --nats, its credentials and its TLS settings",
                     nats->natsStatus_GetText(status));
}

static void free_ended(struct nats *nats)
{
    natsSubscription **subscriptions = (void *)nats->ending.data;
    for (size_t i = 0; i < nats->ending.size / sizeof(natsSubscription *); i++)
        nats->natsSubscription_Destroy(subscriptions[i]);
    buffer_free(&nats->ending);
}

/* The reading thread of libnats 3.4 looks a subscription up and then uses it, without holding a reference. So
 * one is freed only after a round trip has shown that thread to be past it. */
void nats_unsubscribe(struct nats *nats, natsSubscription *subscription)
{
    if (!subscription)
        return;
    nats->natsSubscription_Unsubscribe(subscription);
    pthread_mutex_lock(&nats->ending_lock);
    buffer_add(&nats->ending, (struct bytes){(const char *)&subscription, sizeof(natsSubscription *)});
    if (nats->natsConnection_FlushTimeout(nats->connection, SECOND / 10) == NATS_OK)
        free_ended(nats);
    pthread_mutex_unlock(&nats->ending_lock);
}

void nats_close(struct nats *nats)
{
    if (!nats->settings)
        return;
    nats->jsCtx_Destroy(nats->jetstream);
    nats->natsConnection_Destroy(nats->connection);
    free_ended(nats);
    pthread_mutex_destroy(&nats->ending_lock);
    nats->natsOptions_Destroy(nats->settings);
    nats->nats_CloseAndWait(ANSWER_TIMEOUT);
}

static bool fail(const struct nats *nats, natsStatus status, jsErrCode code, struct error *error)
{
    enum error_code ours = code == JSStreamNotFoundErr || code == JSNoMessageFoundErr ? ERROR_NOT_FOUND
                           : code == JSStreamWrongLastSequenceErr                     ? ERROR_CONFLICT
                                                                                      : ERROR_UNAVAILABLE;
    const char *text = code ? nats->nats_GetLastError(NULL) : NULL;
    if (status == NATS_NO_RESPONDERS)
        text = "nothing answers; the stream has no leader, or NATS runs without JetStream";
    return error_set(error, ours, "JetStream: %s", text ? text : nats->natsStatus_GetText(status));
}

bool nats_stream_bounds(struct nats *nats, struct stream_bounds *bounds, struct error *error)
{
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = nats->js_GetStreamInfo(&info, nats->jetstream, nats->options->stream, NULL, &code);
    if (status != NATS_OK)
        return fail(nats, status, code, error);
    /* Without a leader a replica may answer, with what it happens to have. */
    bool led = !info->Cluster || info->Config->Replicas < 2 || !string_is_empty(info->Cluster->Leader);
    *bounds = (struct stream_bounds){info->State.FirstSeq, info->State.LastSeq};
    nats->jsStreamInfo_Destroy(info);
    return led || error_set(error, ERROR_UNAVAILABLE, "JetStream: the stream has no leader");
}

bool nats_create_stream(struct nats *nats, bool accept_two, struct error *error)
{
    jsStreamConfig config = {
        .Name = nats->options->stream,
        .Description = "The commands of a tidings cluster",
        .Subjects = (const char *[]){nats->log_subject},
        .SubjectsLen = 1,
        .Retention = js_LimitsPolicy,
        .Discard = js_DiscardOld,
        .Storage = js_FileStorage,
        .MaxBytes = (int64_t)nats->options->stream_size,
        .MaxConsumers = -1,
        .MaxMsgs = -1,
        .MaxMsgSize = -1,
        .Replicas = 3,
        .DenyDelete = true,
    };
    jsErrCode code = 0;
    natsStatus status = nats->js_AddStream(NULL, nats->jetstream, &config, NULL, &code);
    bool too_few = code == JSClusterNoPeersErr || code == JSInsufficientResourcesErr;
    if (code == JSStreamReplicasNotSupportedErr || (too_few && accept_two)) {
        config.Replicas = too_few ? 2 : 1;
        code = 0;
        status = nats->js_AddStream(NULL, nats->jetstream, &config, NULL, &code);
    }
    if (code == JSStorageResourcesExceededErr)
        return error_set(error, ERROR_INVALID, "nats-stream-size is more than JetStream may store; lower it");
    if (status == NATS_OK)
        log_info(nats->log, "created the stream", LOG_TEXT("stream", config.Name),
                 LOG_NUMBER("replicas", config.Replicas));
    return status == NATS_OK || code == JSStreamNameExistErr || fail(nats, status, code, error);
}

bool nats_append(struct nats *nats, struct bytes message, bool as_first, struct error *error)
{
    jsPubOptions options = {.ExpectNoMessage = as_first};
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    natsStatus status = nats->js_Publish(&ack, nats->jetstream, nats->log_subject, message.data,
                                         (int)message.size, &options, &code);
    nats->jsPubAck_Destroy(ack);
    return status == NATS_OK || fail(nats, status, code, error);
}

natsMsg *nats_get(struct nats *nats, uint64_t sequence, struct error *error)
{
    natsMsg *message = NULL;
    jsErrCode code = 0;
    natsStatus status =
        nats->js_GetMsg(&message, nats->jetstream, nats->options->stream, sequence, NULL, &code);
    if (status != NATS_OK)
        fail(nats, status, code, error);
    return message;
}

/* The consumer is made first. Left to make it, libnats would free the subscription itself if no answer came.
 */
natsSubscription *nats_follow(struct nats *nats, uint64_t first, struct error *error)
{
    natsInbox *inbox = NULL;
    nats->natsInbox_Create(&inbox);
    jsSubOptions options = {
        .Stream = nats->options->stream,
        .Config = {.DeliverSubject = memory_require(inbox),
                   .DeliverPolicy = js_DeliverByStartSequence,
                   .OptStartSeq = first,
                   .AckPolicy = js_AckNone,
                   .ReplayPolicy = js_ReplayInstant,
                   .FlowControl = true,
                   .Heartbeat = NANOSECONDS(5 * SECOND),
                   .InactiveThreshold = NANOSECONDS(10 * SECOND),
                   .MemoryStorage = true},
    };
    jsConsumerInfo *consumer = NULL;
    natsSubscription *subscription = NULL;
    jsErrCode code = 0;
    natsStatus status =
        nats->js_AddConsumer(&consumer, nats->jetstream, options.Stream, &options.Config, NULL, &code);
    if (status == NATS_OK) {
        options.Consumer = consumer->Name;
        status =
            nats->js_SubscribeSync(&subscription, nats->jetstream, nats->log_subject, NULL, &options, &code);
    }
    if (status == NATS_OK)
        nats->natsSubscription_SetPendingLimits(subscription, -1, FOLLOWER_BUFFER);
    else
        fail(nats, status, code, error);
    nats->jsConsumerInfo_Destroy(consumer);
    nats->natsInbox_Destroy(inbox);
    return subscription;
}

struct bytes nats_data(const struct nats *nats, const natsMsg *message)
{
    size_t size = (size_t)nats->natsMsg_GetDataLength(message);
    return (struct bytes){size ? nats->natsMsg_GetData(message) : "", size};
}

size_t nats_piece_size(struct nats *nats)
{
    size_t third = (size_t)nats->natsConnection_GetMaxPayload(nats->connection) / 3;
    return third ? LESSER(third, LARGEST_PIECE) : LARGEST_PIECE;
}
