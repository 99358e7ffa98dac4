/* The settings. One table defines each one's name, type, default, help, and the member that it fills.
 *
 * Each is a flag --name, a variable TIDINGS_NAME and a line `name = value` in the --config file, in that
 * order of precedence. Text that is not set is NULL. All lives in the invocation's arena. */
#pragma once

#include "catalog/policy.h"
#include "cli/command.h"
#include "cli/settings/types.h"
#include "cli/spelling.h"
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

/* The parts' own options, whole but for their pointers to one another, and what no one part owns. */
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
    const char *least, *most; /* the same for a number's bounds; without them, above 0 and unbounded */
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

/* Both fail with the invocation's error, which names the setting and where it was given. The first logs a
 * warning for each unknown variable; the second reads neither variables nor a file. */
bool settings_load(struct settings *settings, struct invocation *invocation);
bool settings_from_flags(struct settings *settings, struct invocation *invocation);
