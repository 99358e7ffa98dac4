/* The handlers of the REST API, one file a resource. routes.c says who may call them. */
#pragma once

#include "server/http/request.h"

request_handler api_subscribe, api_list_subscriptions, api_get_subscription, api_change_subscription,
    api_remove_subscription;
request_handler api_list_subscribers, api_get_subscriber, api_put_subscriber, api_remove_subscriber,
    api_purge_subscriber;
request_handler api_list_feeds, api_get_feed, api_change_feed, api_get_history, api_refresh_feed,
    api_archive_feed, api_ping, api_delete_feed;
request_handler api_discover;
request_handler api_import_opml, api_export_opml, api_import_items;
request_handler api_list_domains, api_get_domain, api_put_domain, api_remove_domain;
request_handler api_list_hubs;
request_handler api_create_token, api_list_tokens, api_remove_token, api_rotate_token, api_get_own_token;
request_handler api_get_backup, api_get_cluster, api_get_health, api_get_metrics, api_get_openapi;

request_handler api_get_items, api_get_item, api_get_stream;
request_handler api_save_webhook, api_list_webhooks, api_get_webhook, api_delete_webhook, api_test_webhook,
    api_rotate_webhook, api_preview_message;
request_handler api_save_output, api_list_outputs, api_get_output, api_delete_output;
