/* A setting can be given as a flag --name, a variable TIDINGS_NAME or a line `name = value` in the --config
 * file, in that order of precedence, and it appears in help and in the manual. All of that comes from one
 * row: its name, type, default, bounds, help, and the member that it fills. The rows are in setting_table.c,
 * except those of the settings that the store keeps a copy of, which are in catalog/policy.h.
 *
 * Text that is not set is NULL. All text lives in the invocation's arena. */
#pragma once

#include "catalog/policy.h"
#include "cli/common/spelling.h"
#include "cli/common/subcommand.h"
#include "cli/settings/types.h"
#include "cluster/cluster.h"
#include "delivery/delivery.h"
#include "net/client.h"
#include "poller/poller.h"
#include "search/search.h"
#include "server/server.h"
#include "storage/store.h"
#include "subscriber/subscriber.h"

#define DEFAULT_DATA "./tidings-data"
#define DEFAULT_LISTEN "127.0.0.1:8470"

/* Each part's options, complete except for pointers to other parts, and then the settings that parts share.
 */
struct settings {
    struct log log;
    struct policy policy;
    struct store_options store;
    struct cluster_options cluster;
    struct search_options search;
    struct net_options net;
    struct poller_options poller;
    struct websub_options websub;
    struct delivery_options delivery;
    struct server_options server;

    const char *config; /* the file that was read */
    bool keeps_index;
    size_t workers;
    size_t body_memory;
    const char *publish_ip;
    struct text_list hub_rules;
};

struct setting {
    const char *name;
    const struct setting_type *type;
    size_t offset, size; /* of its member in struct settings */
    const char *initial; /* the default as a user would write it; NULL if there is none */
    const char *help;
    const char *least, *most; /* bounds, written likewise; without them a number must only be above 0 */
    bool is_basic;            /* most servers want it set. All others are shown as advanced */
};

struct setting_group {
    const char *title;
    const struct setting *settings; /* the last has no name */
};

/* The last has no title. */
extern const struct setting_group setting_groups[];

/* --config, for the record of a command that takes settings. */
extern const struct flag config_flags[];

const struct setting *setting_find(struct spelling *name);

/* Each fails with the invocation's error, which names the setting and where it was given. settings_load()
 * logs a warning for each unknown variable. settings_from_flags() reads neither variables nor a file.
 * settings_without_flags() is for a client, whose flags are not settings. */
bool settings_load(struct settings *settings, struct invocation *invocation);
bool settings_from_flags(struct settings *settings, struct invocation *invocation);
bool settings_without_flags(struct settings *settings, struct invocation *invocation);
