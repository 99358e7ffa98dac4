#include "cli/serve/service.h"

#include "base/clock.h"
#include "base/memory.h"
#include "catalog/domains.h"
#include "cli/common/admin_token.h"
#include "cli/common/instance.h"
#include "cli/schema/start.h"
#include "net/address.h"
#include "parser/document.h"
#include "storage/deferred.h"

#include <openssl/crypto.h>
#include <sys/utsname.h>

static bool bind_listeners(struct service *service, struct error *error)
{
    service->server = server_bind(&service->settings.server, &service->settings.log, error);
    return service->server;
}

static bool open_store(struct service *service, struct error *error)
{
    service->store = store_open(&service->settings.store, error);
    if (!service->store)
        return false;
    history_monitor_init(&service->history, &service->settings.log);
    store_watch(service->store, &service->history.watcher);
    return true;
}

static bool find_admin_token(struct service *service, struct error *error)
{
    const char *data = service->settings.store.folder;
    if (admin_token_find(service->arena, data, &service->admin_token, error))
        return true;
    if (error->code != ERROR_NOT_FOUND ||
        !admin_token_create(service->arena, data, &service->admin_token, error))
        return false;
    log_info(&service->settings.log, "wrote the admin token",
             LOG_TEXT("file", arena_format(service->arena, "%s/" ADMIN_TOKEN_FILE, data)));
    return true;
}

static bool start_client(struct service *service, struct error *error)
{
    service->settings.net.find_rule = domains_find_host_rule;
    service->settings.net.context = service->store;
    /* The rest is for the store, the index, the listeners and the log. */
    service->settings.net.descriptors = server_spare_files(service->server) / 4 * 3;
    const char *variable = net_ignored_proxy_variable();
    if (variable)
        log_warn(&service->settings.log,
                 "proxy variables in the environment are ignored: the settings are egress-proxy and no-proxy",
                 LOG_TEXT("variable", variable));
    service->net = net_start(&service->settings.net, error);
    return service->net;
}

static bool join_cluster(struct service *service, struct error *error)
{
    struct cluster_options *options = &service->settings.cluster;
    struct utsname machine;
    if (!options->node)
        options->node = arena_format(service->arena, "%s%s", uname(&machine) == 0 ? machine.nodename : "node",
                                     strrchr(server_address(service->server), ':'));
    options->admin_token = service->admin_token;
    options->contents = start_describe(service->arena, &service->settings.policy);
    service->cluster = cluster_new(service->store, options);
    return cluster_join(service->cluster, error);
}

static bool start_storage(struct service *service, struct error *error)
{
    struct settings *settings = &service->settings;
    if (!settings->cluster.urls)
        store_begin_with(service->store, &start_command_type,
                         &(struct start_command){settings->policy, .opens_epoch = true});
    else if (!join_cluster(service, error))
        return false;

    /* The index must see the store before retention changes it, to tell whether that is a restored one. */
    if (settings->keeps_index)
        service->search = search_open(service->store, &settings->search);
    else
        search_remove(settings->store.folder);
    store_start_housekeeper(service->store);
    return true;
}

static bool start_workers(struct service *service, struct error *error)
{
    struct settings *settings = &service->settings;
    service->pool = pool_start(settings->workers);
    service->budget.limit = settings->body_memory;

    settings->poller.store = service->store;
    settings->poller.net = service->net;
    settings->poller.pool = service->pool;
    service->poller = poller_start(&settings->poller, error);
    if (!service->poller)
        return false;

    settings->websub.store = service->store;
    settings->websub.net = service->net;
    settings->websub.pool = service->pool;
    service->websub = websub_start(&settings->websub);

    settings->delivery.store = service->store;
    settings->delivery.search = service->search;
    settings->delivery.net = service->net;
    settings->delivery.pool = service->pool;
    service->delivery = delivery_start(&settings->delivery);
    return true;
}

static bool start_serving(struct service *service, struct error *error)
{
    const struct settings *settings = &service->settings;
    service->fetcher = (struct fetcher_options){
        .contact_url = settings->net.contact_url,
        .host_connections = settings->net.host_connections,
        .host_rate = settings->net.host_rate,
        .started_at = clock_now(),
    };
    struct app app = {
        .log = &settings->log,
        .store = service->store,
        .cluster = service->cluster,
        .history = &service->history,
        .pool = service->pool,
        .budget = &service->budget,
        .net = service->net,
        .search = service->search,
        .poller = service->poller,
        .websub = service->websub,
        .delivery = service->delivery,
        .fetcher = &service->fetcher,
        .admin_token = service->admin_token,
        .instance = instance_name(service->arena, settings->store.folder),
    };
    return cidr_list_parse(service->arena, settings->publish_ip, &service->fetcher.published, error) &&
           server_start(service->server, &app, error);
}

bool service_start(struct service *service, struct error *error)
{
    /* The listeners come first, so that a port in use leaves nothing half made. */
    static bool (*const steps[])(struct service *, struct error *) = {
        bind_listeners, open_store,    find_admin_token, start_client,
        start_storage,  start_workers, start_serving,
    };
    /* At exit libnats frees parts of OpenSSL, which OpenSSL's own handler would then free again. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    document_setup();
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!steps[i](service, error))
            return false;
    return true;
}

/* The parts that bring work in stop first, then those that they hand it to, and the store last. */
void service_stop(struct service *service)
{
    if (service->store)
        store_stop_deferring(service->store);
    if (service->delivery)
        delivery_stop(service->delivery);
    if (service->server)
        server_stop(service->server);
    if (service->websub)
        websub_stop(service->websub);
    if (service->poller)
        poller_stop(service->poller);
    if (service->net)
        net_stop(service->net);
    if (service->pool)
        pool_stop(service->pool);
    if (service->delivery)
        delivery_free(service->delivery);
    search_close(service->search);
    if (!service->store)
        return;
    store_stop_housekeeper(service->store);
    if (service->cluster)
        cluster_leave(service->cluster);
    store_close(service->store);
    if (service->cluster)
        cluster_free(service->cluster);
}
