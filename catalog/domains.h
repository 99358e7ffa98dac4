/* Admins' rules for domains. */
#pragma once

#include "catalog/domain.h"
#include "net/client.h"
#include "storage/command.h"

bool domains_get(struct txn *txn, const char *name, struct domain *domain);

/* In the order of their names; start with "". */
bool domains_next(struct txn *txn, const char *after, struct domain *domain);

/* The rule that applies to a canonical host: the nearest, but blocked if any above it is (and then named
 * after that one). Without any, the defaults and the name "". */
struct domain domains_rule(struct txn *txn, struct bytes host);

/* The HTTP client's `find_rule`, with the store as its context. */
void domains_find_host_rule(void *store, struct bytes host, struct host_rule *rule);
/* net_host_window() under the host's rule. */
size_t domains_window(struct txn *txn, const struct net *net, struct bytes host);

/* Of the listed feeds in a domain and below it. Takes time in proportion to their number. */
struct domain_counts {
    uint64_t feeds, failing;
    int64_t held_until; /* the latest Retry-After of its hosts; may have passed */
};

struct domain_counts domains_count(struct txn *txn, const char *name);

/* Sets a rule or removes it (ERROR_NOT_FOUND if there is none). Gives `number` 1 if there was none before. */
struct domain_command {
    struct domain domain;
    bool remove;
};
extern const struct command_type domain_command_type;
