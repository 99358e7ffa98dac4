#include "catalog/domains.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/feeds.h"
#include "catalog/queues.h"
#include "catalog/sweep.h"
#include "catalog/trees.h"

#include <stdio.h>

static void domain_layout(struct codec *codec, void *value)
{
    struct domain *domain = value;
    codec_string(codec, &domain->name);
    codec_bool(codec, &domain->blocked);
    codec_bool(codec, &domain->browser_agent);
    codec_bool(codec, &domain->browser_retry);
    codec_u64(codec, &domain->connections);
    codec_real(codec, &domain->rate);
}

bool domains_get(struct txn *txn, const char *name, struct domain *domain)
{
    return record_get(txn, &domains_tree, bytes_of(name), domain_layout, domain);
}

bool domains_next(struct txn *txn, const char *after, struct domain *domain)
{
    struct scan scan = scan_from(txn, &domains_tree, bytes_of(after), 0);
    key_add(&scan.next, BYTES("\0"));
    return scan_next(&scan) && record_decode(txn, scan.row.value, domain_layout, domain);
}

struct domain domains_rule(struct txn *txn, struct bytes host)
{
    struct domain rule = {.name = "", .rate = DOMAIN_RATE_UNSET}, found;
    if (!tree_count(txn, &domains_tree))
        return rule;
    if (bytes_end_with(host, BYTES("."))) /* the same name, written in full */
        host.size--;
    bool is_address = url_host_is_address(host);
    for (; host.size && !rule.blocked; bytes_cut(&host, is_address ? '\0' : '.'))
        if (record_get(txn, &domains_tree, host, domain_layout, &found) && (!*rule.name || found.blocked))
            rule = found;
    return rule;
}

void domains_find_host_rule(void *store, struct bytes host, struct host_rule *rule)
{
    struct txn *txn = store_read(store);
    struct domain domain = domains_rule(txn, host);
    if (domain.blocked)
        snprintf(rule->blocked_domain, sizeof rule->blocked_domain, "%s", domain.name);
    rule->connections = domain.connections;
    rule->rate = domain.rate;
    rule->polls_held_until = due_queue_held_until(txn, WORK_POLL, host);
    txn_end(txn);
}

size_t domains_window(struct txn *txn, const struct net *net, struct bytes host)
{
    struct domain domain = domains_rule(txn, host);
    return net_host_window(net, domain.connections, domain.rate);
}

struct domain_counts domains_count(struct txn *txn, const char *name)
{
    struct domain_counts counts = {.held_until = due_queue_held_until(txn, WORK_POLL, bytes_of(name))};
    struct key prefix = feeds_domain_prefix(bytes_of(name));
    struct feed feed;
    for (struct scan scan = scan_of(txn, &feed_hosts_tree, key_bytes(&prefix)); scan_next(&scan);) {
        struct bytes id = bytes_skip(scan.row.key, scan.row.key.size - sizeof feed.id);
        if (!record_get(txn, &feeds_tree, id, feed_layout, &feed) || !feed.listed)
            continue;
        int64_t held_until = due_queue_held_until(txn, WORK_POLL, url_host(feed.url));
        counts.feeds++;
        counts.failing += feed.poll.failing_since != 0;
        counts.held_until = GREATER(counts.held_until, held_until);
    }
    return counts;
}

uint64_t domains_version(struct txn *txn, const char *name)
{
    struct bytes record;
    return tree_get(txn, &domains_tree, bytes_of(name), &record) ? bytes_hash(record, 0) | 1 : 0;
}

static void domain_command_layout(struct codec *codec, void *value)
{
    struct domain_command *command = value;
    codec_part(codec, domain_layout, &command->domain);
    codec_bool(codec, &command->remove);
    codec_bool(codec, &command->conditional);
    codec_hash(codec, &command->version);
}

static void domain_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct domain_command *command = value;
    const char *name = command->domain.name;
    if (command->conditional && command->version != domains_version(txn, name)) {
        error_set(&outcome->error, ERROR_CONFLICT,
                  command->version ? "the rule for %s has changed meanwhile; look at it again first"
                                   : "there is a rule for %s already; edit that one",
                  name);
        return;
    }
    struct domain before = {0};
    outcome->number = !domains_get(txn, name, &before);
    if (command->remove && outcome->number) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no rule for the domain %s", name);
        return;
    }
    tree_set(txn, &domains_tree, bytes_of(name), record_encode(txn, domain_layout, &command->domain),
             !command->remove);
    txn_changed(txn, CHANGED_QUEUE(WORK_POLL) | CHANGED_QUEUE(WORK_SLOW_POLL)); /* its limits may be looser */
    if (before.blocked != (command->domain.blocked && !command->remove)) {
        sweep_feeds(txn, name);
        sweep_feeds(txn, ""); /* any feed's hub may be in it */
    }
}

const struct command_type domain_command_type = {sizeof(struct domain_command), domain_command_layout,
                                                 domain_apply};
