#include "server/routes.h"

#include "base/memory.h"
#include "server/api/handlers.h"
#include "server/console/console.h"
#include "server/public/callback.h"
#include "server/public/fetcher.h"
#include "server/public/topics.h"

#define PAGING "limit after"
#define ITEM_FORM "fields extensions"
#define ITEM_FILTERS "feed[] tag[] key[] url unique subscriber backfill since until max_age q"
#define EVENT_FILTERS "updates minor feed_events"

/* The table is searched in order, so the busiest routes come first. */
// clang-format off
const struct route routes[] = {
    {"POST",   "/websub/{token}",           SCOPE_NONE,  callback_push, .public = true, .quick = true,
                                                         .body = BODY_PUSH, .admit = callback_admit},
    {"GET",    "/websub/{token}",           SCOPE_NONE,  callback_verify, .public = true, .quick = true},
    {"GET",    "/healthz",                  SCOPE_NONE,  api_get_health, .public = true, .quick = true,
                                                         .local = true},
    {"GET",    "/outputs/{name}",           SCOPE_NONE,  topics_get, .public = true, .any_origin = true},
    {"POST",   "/hub",                      SCOPE_NONE,  topics_subscribe, .public = true},
    {"GET",    "/fetcher",                  SCOPE_NONE,  fetcher_page, .public = true, .local = true},
    {"GET",    "/.well-known/ip_list.txt",  SCOPE_NONE,  fetcher_ip_list_text, .public = true, .local = true},
    {"GET",    "/.well-known/ip_list.json", SCOPE_NONE,  fetcher_ip_list_json, .public = true, .local = true},

    {"GET",    "/v1/items",                 SCOPE_READ,  api_get_items, .quick = true,
                                            .arguments = PAGING " before wait order "
                                                         ITEM_FORM " " ITEM_FILTERS
                                                         " " EVENT_FILTERS},
    {"GET",    "/v1/items/{key}",           SCOPE_READ,  api_get_item, .quick = true, .arguments = ITEM_FORM},
    {"GET",    "/v1/stream",                SCOPE_READ,  api_get_stream, .quick = true,
                                                         .arguments = "after " ITEM_FORM " " ITEM_FILTERS
                                                         " " EVENT_FILTERS},
    {"POST",   "/v1/webhooks",              SCOPE_WRITE, api_save_webhook, .arguments = ""},
    {"GET",    "/v1/webhooks",              SCOPE_WRITE, api_list_webhooks, .arguments = "subscriber " PAGING},
    {"GET",    "/v1/webhooks/{id}",         SCOPE_WRITE, api_get_webhook, .arguments = ""},
    {"PATCH",  "/v1/webhooks/{id}",         SCOPE_WRITE, api_save_webhook, .arguments = ""},
    {"DELETE", "/v1/webhooks/{id}",         SCOPE_WRITE, api_delete_webhook, .arguments = ""},
    {"POST",   "/v1/webhooks/{id}/test",    SCOPE_WRITE, api_test_webhook, .arguments = ""},
    {"POST",   "/v1/webhooks/{id}/rotate",  SCOPE_WRITE, api_rotate_webhook, .arguments = ""},
    {"POST",   "/v1/preview",               SCOPE_WRITE, api_preview_message, .arguments = ""},
    {"POST",   "/v1/outputs",               SCOPE_WRITE, api_save_output, .arguments = ""},
    {"GET",    "/v1/outputs",               SCOPE_WRITE, api_list_outputs, .arguments = PAGING},
    {"GET",    "/v1/outputs/{id}",          SCOPE_WRITE, api_get_output, .arguments = ""},
    {"PATCH",  "/v1/outputs/{id}",          SCOPE_WRITE, api_save_output, .arguments = ""},
    {"DELETE", "/v1/outputs/{id}",          SCOPE_WRITE, api_delete_output, .arguments = ""},

    {"POST",   "/v1/subscriptions",         SCOPE_WRITE, api_subscribe, .arguments = ""},
    {"GET",    "/v1/subscriptions",         SCOPE_READ,  api_list_subscriptions,
                                            .arguments = PAGING " subscriber feed url tag extensions"},
    {"GET",    "/v1/subscriptions/{id}",    SCOPE_READ,  api_get_subscription, .arguments = "extensions"},
    {"PATCH",  "/v1/subscriptions/{id}",    SCOPE_WRITE, api_change_subscription, .arguments = ""},
    {"DELETE", "/v1/subscriptions/{id}",    SCOPE_WRITE, api_remove_subscription, .arguments = ""},
    {"POST",   "/v1/discover",              SCOPE_WRITE, api_discover, .arguments = ""},
    {"POST",   "/v1/opml",                  SCOPE_WRITE, api_import_opml, .body = BODY_OPML,
                                                         .arguments = "subscriber sync dry_run"},
    {"GET",    "/v1/opml",                  SCOPE_READ,  api_export_opml, .arguments = "subscriber"},

    {"GET",    "/v1/feeds",                 SCOPE_READ,  api_list_feeds,
                                            .arguments = PAGING " url push failing host domain hub q subscriber"
                                                         " subscriptions extensions"},
    {"GET",    "/v1/feeds/{id}",            SCOPE_READ,  api_get_feed, .arguments = "extensions"},
    {"PATCH",  "/v1/feeds/{id}",            SCOPE_ADMIN, api_change_feed, .arguments = ""},
    {"DELETE", "/v1/feeds/{id}",            SCOPE_ADMIN, api_delete_feed, .arguments = ""},
    {"GET",    "/v1/feeds/{id}/history",    SCOPE_READ,  api_get_history, .arguments = PAGING},
    {"POST",   "/v1/feeds/{id}/refresh",    SCOPE_WRITE, api_refresh_feed, .arguments = ""},
    {"POST",   "/v1/feeds/{id}/archive",    SCOPE_WRITE, api_archive_feed, .arguments = ""},
    {"POST",   "/v1/feeds/{id}/items",      SCOPE_ADMIN, api_import_items, .body = BODY_OPML, .arguments = ""},
    {"POST",   "/v1/refresh",               SCOPE_WRITE, api_ping, .arguments = ""},

    {"GET",    "/v1/subscribers",           SCOPE_ADMIN, api_list_subscribers, .arguments = PAGING " q order"},
    {"GET",    "/v1/subscribers/{name}",    SCOPE_ADMIN, api_get_subscriber, .arguments = ""},
    {"PUT",    "/v1/subscribers/{name}",    SCOPE_ADMIN, api_put_subscriber, .arguments = ""},
    {"DELETE", "/v1/subscribers/{name}",    SCOPE_ADMIN, api_remove_subscriber, .arguments = "purge"},
    {"GET",    "/v1/domains",               SCOPE_ADMIN, api_list_domains, .arguments = PAGING},
    {"GET",    "/v1/domains/{domain}",      SCOPE_ADMIN, api_get_domain, .arguments = ""},
    {"PUT",    "/v1/domains/{domain}",      SCOPE_ADMIN, api_put_domain, .arguments = ""},
    {"DELETE", "/v1/domains/{domain}",      SCOPE_ADMIN, api_remove_domain, .arguments = ""},
    {"GET",    "/v1/hubs",                  SCOPE_ADMIN, api_list_hubs, .arguments = PAGING},

    {"GET",    "/v1/token",                 SCOPE_READ,  api_get_own_token, .arguments = ""},
    {"POST",   "/v1/tokens",                SCOPE_ADMIN, api_create_token, .arguments = ""},
    {"GET",    "/v1/tokens",                SCOPE_ADMIN, api_list_tokens, .arguments = PAGING},
    {"DELETE", "/v1/tokens/{id}",           SCOPE_ADMIN, api_remove_token, .arguments = ""},
    {"POST",   "/v1/tokens/{id}/rotate",    SCOPE_ADMIN, api_rotate_token, .arguments = ""},

    {"GET",    "/v1/backup",                SCOPE_ADMIN, api_get_backup, .arguments = ""},
    {"GET",    "/v1/stats",                 SCOPE_ADMIN, console_get_stats, .arguments = "period"},
    {"GET",    "/v1/cluster",               SCOPE_ADMIN, api_get_cluster, .arguments = "", .local = true},
    {"GET",    "/v1/openapi.json",          SCOPE_NONE,  api_get_openapi, .local = true, .any_origin = true},
    {"GET",    "/metrics",                  SCOPE_METRICS, api_get_metrics, .arguments = "", .local = true},

    {"GET",    "/",                         SCOPE_NONE,  console_get_file, .quick = true, .local = true},
    {"GET",    "/console/{file*}",          SCOPE_NONE,  console_get_file, .quick = true, .local = true},
};
// clang-format on

const size_t route_count = COUNT_OF(routes);
