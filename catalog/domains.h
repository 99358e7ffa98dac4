/* Some sites need gentler limits or a browser, and some must not be contacted at all. An admin's rule
 * says so for a domain and its subdomains, or for an IP address. Any thread may read rules; they point
 * into its transaction. */
#pragma once

#include "net/client.h"
#include "storage/command.h"

#define DOMAIN_RATE_UNSET (-1.0)

struct domain {
    const char *name; /* a canonical host */
    bool blocked;
    bool browser_agent;
    bool browser_retry;
    uint64_t connections; /* 0: host-connections applies */
    double rate;          /* 0: no limit; DOMAIN_RATE_UNSET: host-rate applies */
};

bool domains_get(struct txn *txn, const char *name, struct domain *domain);

/* In the order of their names; start with "". */
bool domains_next(struct txn *txn, const char *after, struct domain *domain);

/* The rule for a canonical host: that of its nearest domain, unless a parent domain is blocked, whose rule
 * then wins. If there is none, the defaults, with the name "". */
struct domain domains_rule(struct txn *txn, struct bytes host);

/* The HTTP client's `find_rule`, with the store as its context. */
void domains_find_host_rule(void *store, struct bytes host, struct host_rule *rule);
/* net_host_window() under the host's rule. */
size_t domains_window(struct txn *txn, const struct net *net, struct bytes host);

/* Counts the listed feeds in a domain and its subdomains, by visiting each. */
struct domain_counts {
    uint64_t feeds, failing;
    int64_t held_until; /* the latest Retry-After of its hosts; may have passed */
};

struct domain_counts domains_count(struct txn *txn, const char *name);

/* A hash of the domain's own rule, which changes when the rule does. 0 if it has none. */
uint64_t domains_version(struct txn *txn, const char *name);

/* Sets a rule or removes it (ERROR_NOT_FOUND if there is none). Gives `number` 1 if there was none before. */
struct domain_command {
    struct domain domain;
    bool remove;
    bool conditional; /* ERROR_CONFLICT unless domains_version() is `version` */
    uint64_t version;
};
extern const struct command_type domain_command_type;
