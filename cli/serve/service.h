/* The parts of a server do not create one another. This starts them in order, hands each the others that it
 * needs, and stops them in reverse. Call it on the main thread only. */
#pragma once

#include "base/budget.h"
#include "catalog/history_monitor.h"
#include "cli/settings/settings.h"
#include "server/public/fetcher.h"

/* A part that has not started is NULL. */
struct service {
    struct settings settings;
    struct arena *arena;

    struct server *server;
    struct store *store;
    struct history_monitor history;
    struct cluster *cluster;
    struct search *search;
    struct pool *pool;
    struct net *net;
    struct poller *poller;
    struct websub *websub;
    struct delivery *delivery;

    struct budget budget;
    struct fetcher_options fetcher;
    const char *admin_token;
};

/* `settings` and `arena` are set, and the rest is zero. Call service_stop() whether or not it succeeds. */
bool service_start(struct service *service, struct error *error);

/* Waits for accepted requests and writes to finish, and frees every part. */
void service_stop(struct service *service);
