/* The few things that a cluster asks of JetStream. A single node should not need libnats installed, so it is
 * loaded at run time. Any thread may call these functions, except nats_open() and nats_close(). */
#pragma once

#include "base/buffer.h"
#include "cluster/cluster.h"

#include <nats/nats.h>
#include <pthread.h>
#include <stdatomic.h>

#define NATS_FUNCTIONS(X)                                                                                    \
    X(js_AddConsumer)                                                                                        \
    X(js_AddStream)                                                                                          \
    X(js_GetMsg)                                                                                             \
    X(js_GetStreamInfo)                                                                                      \
    X(js_Publish)                                                                                            \
    X(js_SubscribeSync)                                                                                      \
    X(jsConsumerInfo_Destroy)                                                                                \
    X(jsCtx_Destroy)                                                                                         \
    X(jsMsgMetaData_Destroy)                                                                                 \
    X(jsPubAck_Destroy)                                                                                      \
    X(jsStreamInfo_Destroy)                                                                                  \
    X(nats_CloseAndWait)                                                                                     \
    X(nats_GetLastError)                                                                                     \
    X(nats_ReleaseThreadMemory)                                                                              \
    X(natsConnection_Connect)                                                                                \
    X(natsConnection_Destroy)                                                                                \
    X(natsConnection_FlushTimeout)                                                                           \
    X(natsConnection_GetMaxPayload)                                                                          \
    X(natsConnection_IsClosed)                                                                               \
    X(natsConnection_JetStream)                                                                              \
    X(natsConnection_Publish)                                                                                \
    X(natsConnection_QueueSubscribeSync)                                                                     \
    X(natsConnection_Request)                                                                                \
    X(natsConnection_SubscribeSync)                                                                          \
    X(natsInbox_Create)                                                                                      \
    X(natsInbox_Destroy)                                                                                     \
    X(natsMsg_Destroy)                                                                                       \
    X(natsMsg_GetData)                                                                                       \
    X(natsMsg_GetDataLength)                                                                                 \
    X(natsMsg_GetMetaData)                                                                                   \
    X(natsMsg_GetReply)                                                                                      \
    X(natsOptions_Create)                                                                                    \
    X(natsOptions_Destroy)                                                                                   \
    X(natsOptions_LoadCATrustedCertificates)                                                                 \
    X(natsOptions_LoadCertificatesChain)                                                                     \
    X(natsOptions_SetDisconnectedCB)                                                                         \
    X(natsOptions_SetErrorHandler)                                                                           \
    X(natsOptions_SetFailRequestsOnDisconnect)                                                               \
    X(natsOptions_SetMaxPingsOut)                                                                            \
    X(natsOptions_SetMaxReconnect)                                                                           \
    X(natsOptions_SetName)                                                                                   \
    X(natsOptions_SetPingInterval)                                                                           \
    X(natsOptions_SetReconnectWait)                                                                          \
    X(natsOptions_SetSecure)                                                                                 \
    X(natsOptions_SetSendAsap)                                                                               \
    X(natsOptions_SetServers)                                                                                \
    X(natsOptions_SetUserCredentialsFromFiles)                                                               \
    X(natsStatus_GetText)                                                                                    \
    X(natsSubscription_Destroy)                                                                              \
    X(natsSubscription_NextMsg)                                                                              \
    X(natsSubscription_SetPendingLimits)                                                                     \
    X(natsSubscription_Unsubscribe)

struct nats {
#define NATS_POINTER(name) __typeof__(name) *(name);
    NATS_FUNCTIONS(NATS_POINTER)
#undef NATS_POINTER

    const struct cluster_options *options;
    const struct log *log;
    natsOptions *settings;
    natsConnection *connection;
    jsCtx *jetstream;
    atomic_uint disconnections;
    char log_subject[160];

    pthread_mutex_t ending_lock;
    struct buffer ending; /* subscriptions that cannot be freed yet */
};

bool nats_open(struct nats *nats, const struct cluster_options *options, const struct log *log,
               struct error *error);
void nats_close(struct nats *nats);

/* Once connected, it reconnects by itself. ERROR_UNAVAILABLE is worth another try, here and below. */
bool nats_connect(struct nats *nats, struct error *error);

struct stream_bounds {
    uint64_t first, last;
};

/* As the stream's leader has them. Fails with ERROR_NOT_FOUND if there is no such stream. */
bool nats_stream_bounds(struct nats *nats, struct stream_bounds *bounds, struct error *error);

/* With three replicas; with one on a NATS server that stands alone; with two if `accept_two`. */
bool nats_create_stream(struct nats *nats, bool accept_two, struct error *error);

/* Returns when JetStream has acknowledged it. With `as_first`, it fails with ERROR_CONFLICT unless the stream
 * is empty. A retry may be stored twice: JetStream is not asked to drop repeats, because a replica of
 * NATS 2.9 that drops one which the others keep numbers every later message differently. */
bool nats_append(struct nats *nats, struct bytes message, bool as_first, struct error *error);

/* The caller destroys the message. */
natsMsg *nats_get(struct nats *nats, uint64_t sequence, struct error *error);

/* Subscribes to the stream from the sequence `first` on. */
natsSubscription *nats_follow(struct nats *nats, uint64_t first, struct error *error);

/* Use this for every subscription: freeing one directly races with libnats. It may be NULL. */
void nats_unsubscribe(struct nats *nats, natsSubscription *subscription);

struct bytes nats_data(const struct nats *nats, const natsMsg *message);

/* How much a message may carry, with room to spare for what frames it. */
size_t nats_piece_size(struct nats *nats);
