/* GET /metrics, in Prometheus's text format. One table defines every metric; no label names a feed or a host.
 */
#include "server/api/handlers.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/memory.h"
#include "catalog/history_monitor.h"
#include "catalog/queues.h"
#include "catalog/totals.h"
#include "cluster/cluster.h"
#include "delivery/delivery.h"
#include "net/client.h"
#include "search/search.h"
#include "server/http/status.h"

#include <inttypes.h>

struct readings {
    struct store_status store;
    struct totals totals;
    struct server_status server;
    struct net_status net;
    struct delivery_status delivery;
    struct search_status search;
    uint64_t writable, search_failing, body_bytes;
    int64_t overdue[WORK_KINDS];
    uint64_t starved_hosts;
    struct cluster_status cluster;
    const struct history_monitor *history;
    uint64_t quorum, working_members, alive_members, dead_members;
};

struct metric {
    const char *name, *type, *help;

    /* Either one 64-bit reading, in thousandths or not, or a function that writes the samples. */
    size_t offset;
    bool milliseconds;
    void (*write)(struct buffer *out, const struct metric *metric, const struct readings *readings);
    enum history_kind kind;
};

static void write_labelled(struct buffer *out, const struct metric *metric, const char *label,
                           const char *value, uint64_t number)
{
    buffer_format(out, "tidings_%s{%s=\"%s\"} %" PRIu64 "\n", metric->name, label, value, number);
}

static void write_version(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    (void)readings;
    write_labelled(out, metric, "version", TIDINGS_VERSION, 1);
}

static void write_outcomes(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    for (size_t i = 0; i < HISTORY_OUTCOMES; i++)
        if (history_meanings[i].kind == metric->kind)
            write_labelled(out, metric, "outcome", history_meanings[i].name, readings->history->outcomes[i]);
}

static void write_leases(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    for (size_t state = PUSH_PENDING; state < PUSH_STATES; state++)
        write_labelled(out, metric, "state", push_state_names[state], readings->totals.feeds_by_state[state]);
}

static void write_replies(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    static const char *const classes[STATUS_CLASSES] = {[2] = "2xx", "3xx", "4xx", "5xx"};
    for (size_t i = 2; i < STATUS_CLASSES; i++)
        write_labelled(out, metric, "status", classes[i], readings->server.replies[i]);
}

static void write_deliveries(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    write_labelled(out, metric, "outcome", "delivered", readings->delivery.webhook_successes);
    write_labelled(out, metric, "outcome", "failed", readings->delivery.webhook_failures);
}

static void write_members(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    write_labelled(out, metric, "state", "working", readings->working_members);
    write_labelled(out, metric, "state", "alive", readings->alive_members);
    write_labelled(out, metric, "state", "dead", readings->dead_members);
}

static void write_commits(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    const struct store_status *store = &readings->store;
    for (size_t i = 0; i < COMMIT_BUCKETS; i++)
        buffer_format(out, "tidings_%s_bucket{le=\"%g\"} %" PRIu64 "\n", metric->name,
                      (double)commit_bucket_us[i] / 1e6, store->commits_within[i]);
    buffer_format(out, "tidings_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", metric->name, store->commits);
    buffer_format(out, "tidings_%s_sum %.6f\n", metric->name, (double)store->commit_us / 1e6);
    buffer_format(out, "tidings_%s_count %" PRIu64 "\n", metric->name, store->commits);
}

#define COUNT(member) .offset = offsetof(struct readings, member)
#define SECONDS(member) COUNT(member), .milliseconds = true

static const struct metric metrics[] = {
    {"build_info", "gauge", "The version that is running.", .write = write_version},
    {"pushes_total", "counter", "Pushes by outcome.", .write = write_outcomes, .kind = HISTORY_PUSH},
    {"polls_total", "counter", "Polls by outcome.", .write = write_outcomes, .kind = HISTORY_POLL},
    {"lease_steps_total", "counter", "Steps of leases by outcome.", .write = write_outcomes,
     .kind = HISTORY_LEASE},
    {"leases", "gauge", "Leases by state.", .write = write_leases},
    {"feeds", "gauge", "Feeds in the store.", COUNT(totals.feeds)},
    {"feeds_failing", "gauge", "Feeds whose last poll failed.", COUNT(totals.failing_feeds)},
    {"items", "gauge", "Items in the store.", COUNT(totals.items)},
    {"events_total", "counter", "Events that have entered the log.", COUNT(totals.head)},
    {"events_pruned_total", "counter", "Events that retention has removed.", COUNT(totals.pruned)},

    {"poll_overdue_seconds", "gauge", "How long the most overdue poll has waited.",
     SECONDS(overdue[WORK_POLL])},
    {"poll_starved_hosts", "gauge", "Hosts with a healthy feed whose poll is two minutes late, up to 1000.",
     COUNT(starved_hosts)},
    {"hub_overdue_seconds", "gauge", "How long the most overdue request to a hub has waited.",
     SECONDS(overdue[WORK_HUB])},
    {"polls_in_flight", "gauge", "Fetches under way.", COUNT(net.in_flight[NET_POLL])},
    {"fetch_body_bytes", "gauge", "Memory held by fetched bodies.", COUNT(net.body_bytes)},
    {"fetch_spool_bytes", "gauge", "Disk space held by fetched bodies.", COUNT(net.spooled_bytes)},

    {"clock_doubted", "gauge", "1 while pruning waits because the clock has jumped, else 0.",
     COUNT(store.clock_doubted)},
    {"clock_steps_back_total", "counter", "Times that the clock was found behind the store.",
     COUNT(totals.clock.steps_back)},

    {"store_writable", "gauge", "1 if the store can write, else 0.", COUNT(writable)},
    {"damaged_total", "counter", "Damaged records that were found in the store.", COUNT(store.damaged)},
    {"store_size_bytes", "gauge", "The size of the store's file.", COUNT(store.file_size)},
    {"store_used_bytes", "gauge", "The part of the store's file that is in use.", COUNT(store.used_size)},
    {"write_queue", "gauge", "Commands that wait for the writer.", COUNT(store.queued)},
    {"commands_total", "counter", "Commands applied.", COUNT(store.commands)},
    {"commit_duration_seconds", "histogram", "The time of a commit, with its sync.", .write = write_commits},
    {"commit_failures_total", "counter", "Commits that failed.", COUNT(store.failed_commits)},

    {"search_lag_events", "gauge", "Events that the search index has not reached.", COUNT(search.lag)},
    {"search_size_bytes", "gauge", "The size of the search index's file.", COUNT(search.file_size)},
    {"search_failing", "gauge", "1 if the search index cannot write, else 0.", COUNT(search_failing)},

    {"streams", "gauge", "Open event streams.", COUNT(delivery.streams)},
    {"long_polls", "gauge", "Requests that wait for items.", COUNT(delivery.long_polls)},
    {"webhooks", "gauge", "Webhooks.", COUNT(delivery.webhooks)},
    {"webhooks_failing", "gauge", "Webhooks whose last attempt failed.", COUNT(delivery.failing_webhooks)},
    {"webhook_lag_events", "gauge", "The most events that any webhook is behind.",
     COUNT(delivery.webhook_lag)},
    {"webhook_lag_seconds", "gauge", "How long the oldest unacknowledged batch has waited.",
     SECONDS(delivery.webhook_delay)},
    {"webhook_attempts_total", "counter", "Webhook attempts by outcome.", .write = write_deliveries},
    {"webhook_skipped_total", "counter", "Items that were given up because a chat refused them.",
     COUNT(delivery.webhook_skips)},

    {"http_replies_total", "counter", "Replies by class of status.", .write = write_replies},
    {"http_connections", "gauge", "Open connections.", COUNT(server.connections)},
    {"http_max_connections", "gauge", "The limit on open connections.", COUNT(server.max_connections)},
    {"http_dropped_connections_total", "counter", "Connections dropped for being slow, or to make room.",
     COUNT(server.dropped)},
    {"http_body_bytes", "gauge", "Memory held by request bodies.", COUNT(body_bytes)},
    {"certificate_expiry_timestamp_seconds", "gauge", "When the TLS certificate expires; 0 without one.",
     SECONDS(server.certificate_expires_at)},
};

static const struct metric cluster_metrics[] = {
    {"cluster_quorum", "gauge", "1 if this node reaches a quorum, else 0.", COUNT(quorum)},
    {"cluster_position", "gauge", "The last message that this node has applied.", COUNT(cluster.position)},
    {"cluster_lag_messages", "gauge", "Messages that this node has yet to apply.", COUNT(cluster.lag)},
    {"cluster_members", "gauge", "Members by state; one that is only alive is catching up.",
     .write = write_members},
    {"cluster_store_copies_total", "counter", "Times that this node took a copy of a peer's store.",
     COUNT(cluster.copies)},
};

static void write_metric(struct buffer *out, const struct metric *metric, const struct readings *readings)
{
    buffer_format(out, "# HELP tidings_%s %s\n# TYPE tidings_%s %s\n", metric->name, metric->help,
                  metric->name, metric->type);
    if (metric->write) {
        metric->write(out, metric, readings);
        return;
    }
    int64_t value;
    memcpy(&value, (const char *)readings + metric->offset, sizeof value);
    if (metric->milliseconds)
        buffer_format(out, "tidings_%s %.3f\n", metric->name, (double)value / SECOND);
    else
        buffer_format(out, "tidings_%s %" PRId64 "\n", metric->name, value);
}

/* Work that someone is waiting for has no due time to be late against. */
static int64_t overdue(struct txn *txn, enum work_kind kind)
{
    for (struct host_queue queue = {.kind = kind}; due_queue_next_host(txn, &queue);)
        if (queue.due_at > DUE_AT_ONCE)
            return GREATER(clock_now() - queue.due_at, 0);
    return 0;
}

/* One host is late if it has more feeds than its limits allow for; many are late only if the server is short
 * of something. Two minutes is more than a poll takes with its timeout and a late commit. */
static uint64_t starved_hosts(struct txn *txn)
{
    enum {
        MOST_COUNTED = 1000
    };
    int64_t late = clock_now() - 2 * MINUTE;
    uint64_t count = 0;
    struct host_queue queue = {.kind = WORK_POLL};
    while (count < MOST_COUNTED && due_queue_next_host(txn, &queue) && queue.due_at < late)
        count += queue.due_at > DUE_AT_ONCE;
    return count;
}

static void read_cluster(struct readings *readings, struct cluster_status status)
{
    readings->cluster = status;
    readings->quorum = status.quorum;
    for (size_t i = 0; i < status.member_count; i++) {
        readings->working_members += status.members[i].working;
        readings->alive_members += status.members[i].alive && !status.members[i].working;
        readings->dead_members += !status.members[i].alive;
    }
}

static void take_readings(struct request *request, struct readings *readings)
{
    const struct app *app = request->app;
    readings->history = app->history;
    store_status(app->store, &readings->store);
    net_status(app->net, &readings->net);
    delivery_status(app->delivery, &readings->delivery);
    if (app->search)
        search_status(app->search, &readings->search);
    readings->server = server_status(request);
    readings->writable = !readings->store.failure.code;
    readings->search_failing = readings->search.failing;
    readings->body_bytes = app->budget->used;

    struct txn *txn = store_read(app->store);
    readings->totals = *txn_totals(txn);
    int64_t healthy = overdue(txn, WORK_POLL), slow = overdue(txn, WORK_SLOW_POLL);
    readings->overdue[WORK_POLL] = GREATER(healthy, slow);
    readings->starved_hosts = starved_hosts(txn);
    readings->overdue[WORK_HUB] = overdue(txn, WORK_HUB);
    if (app->cluster)
        read_cluster(readings, cluster_status(app->cluster, txn));
    txn_end(txn);
}

void api_get_metrics(struct request *request)
{
    struct readings readings = {0};
    take_readings(request, &readings);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        write_metric(&request->out, &metrics[i], &readings);
    for (size_t i = 0; request->app->cluster && i < COUNT_OF(cluster_metrics); i++)
        write_metric(&request->out, &cluster_metrics[i], &readings);
    reply_as(request, 200, "text/plain; version=0.0.4; charset=utf-8");
}
