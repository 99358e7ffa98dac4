/* Every setting, in the order and the groups of the help. Each help text must make sense alone, since users
 * search for one name. After a change here, scripts/reference writes the docs and the man page again.
 */
#include "cli/settings/settings.h"

#define INTO(member) offsetof(struct settings, member), sizeof(((struct settings *)NULL)->member)

/* These turn the rows of catalog/policy.h into settings. */
#define POLICY_SETTING(member, type, name, ...) {name, &type##_type, INTO(policy.member), __VA_ARGS__},
#define POLL_SETTING(c_type, member, ...) POLICY_SETTING(poll.member, __VA_ARGS__)
#define LEASE_SETTING(c_type, member, ...) POLICY_SETTING(lease.member, __VA_ARGS__)
#define ITEM_SETTING(c_type, member, ...) POLICY_SETTING(item.member, __VA_ARGS__)

static const struct setting basics[] = {
    {"data", &folder_type, INTO(store.folder), DEFAULT_DATA, .is_basic = true,
     .help = "The store's folder, on a local file system. It is made if it is missing."},
    {"listen", &address_type, INTO(server.listen), DEFAULT_LISTEN, .is_basic = true,
     .help = "The address that the API, the console and the callbacks of hubs are served on. Port 0 picks a "
             "free one."},
    {"callback-listen", &address_type, INTO(server.callback_listen), .is_basic = true,
     .help = "A second listener with the public routes only, which keeps the API off the public port."},
    {"public-url", &base_url_type, INTO(server.public_url), .is_basic = true,
     .help = "How hubs reach this server. It may have a path, which a proxy may keep or strip. Without it "
             "tidings only polls."},
    {"cors-origin", &origin_list_type, INTO(server.cors_origins), .is_basic = true,
     .help =
         "The origins, such as https://app.example, whose pages may call the API from a browser; * for all. "
         "They still need a token."},
    {"tls-cert", &file_type, INTO(server.tls_cert), .is_basic = true,
     .help = "Serve HTTPS with this PEM certificate chain. SIGHUP reads it again."},
    {"tls-key", &file_type, INTO(server.tls_key), .is_basic = true,
     .help = "The private key of tls-cert, as PEM."},
    {"log-level", &log_level_type, INTO(log.level), "info", .is_basic = true,
     .help = "The least severe level that is logged."},
    {"log-format", &log_format_type, INTO(log.json), "text", .is_basic = true,
     .help = "How each line of the log is written."},
    {0},
};

static const struct setting items[] = {ITEM_POLICY(ITEM_SETTING){0}};

static const struct setting storage[] = {
    {"search", &switch_type, INTO(keeps_index), "on",
     .help = "Whether an index is kept for searching items."},
    {"search-memory", &size_type, INTO(search.memory), "16MiB", .least = "4KiB",
     .help = "Memory for the words of the newest items, before they are written to the search index."},
    {"map-size", &size_type, INTO(store.map_size), "64GiB", .least = "64KiB",
     .help =
         "The address space that the store starts with. It takes no memory or disk, and grows by itself."},
    {"write-queue", &number_type, INTO(store.queue_length), "8192",
     .help = "How many changes may wait to be written to the store. One caller gets three quarters. Past "
             "that, requests get 503."},
    {"clock-settle", &duration_type, INTO(store.clock_settle), "1d",
     .help = "After the clock jumps by over an hour while tidings runs, or a start comes over a day after "
             "the last commit, nothing is pruned for this long, "
             "or until it jumps back."},
    {"write-wait", &duration_type, INTO(store.longest_wait), "2s",
     .help = "Requests get 503 while the changes that wait to be written would take longer than this, at the "
             "pace of the last commit."},
    {0},
};

static const struct setting fetching[] = {
    {"allow-net", &cidr_list_type, INTO(net.allow_net), .is_basic = true,
     .help = "Loopback, private or link-local ranges that requests may go to. Without it, all such addresses "
             "are refused."},
    {"hub-allow-net", &cidr_list_type, INTO(net.hub_allow_net),
     .help = "The same for the callbacks of an output's subscribers, which allow-net does not cover. Anyone "
             "who has an output's address can have these ranges called."},
    {"ca-file", &file_type, INTO(net.ca_file),
     .help = "Certificate authorities that outgoing requests trust besides the system's, as PEM."},
    {"contact-url", &url_type, INTO(net.contact_url), .is_basic = true,
     .help = "The page for publishers that the user agent names. Without it, PUBLIC_URL/fetcher."},
    {"host-connections", &number_type, INTO(net.host_connections), "2", .most = "100000",
     .help = "The most requests in flight to one host."},
    {"host-rate", &rate_type, INTO(net.host_rate), "2", .least = "0",
     .help = "The most requests started each second to one host; 0 for no limit."},
    {"fetch-concurrency", &number_type, INTO(net.concurrency), "256", .most = "100000",
     .help = "The most requests in flight to all hosts together."},
    {"fetch-timeout", &duration_type, INTO(net.timeout), "30s", .most = "1d",
     .help = "How long a request to a site or a hub may take."},
    {"max-redirects", &number_type, INTO(poller.max_redirects), "10", .least = "0", .most = "100",
     .help = "The most redirects that one poll, or one request to a hub, follows."},
    {"retry-after-default", &duration_type, INTO(net.retry_after_default), "10m",
     .help = "How long a host is left alone after it answers 429 without a Retry-After header."},
    {"egress-proxy", &proxy_type, INTO(net.egress_proxy),
     .help = "The proxy that every outgoing request goes through. It must keep names that lead into private "
             "networks out itself. Proxy variables in the environment are ignored."},
    {"no-proxy", &host_list_type, INTO(net.no_proxy),
     .help = "Hosts, domains and ranges that are reached directly, and not through egress-proxy. Private "
             "ones still need allow-net."},
    {"source-address", &ip_list_type, INTO(net.source_addresses),
     .help = "Local addresses to send from. A first try uses the first, and retries use the others."},
    {"proxy", &url_list_type, INTO(net.proxies),
     .help = "Proxies that failed polls are retried through. A proxy must keep requests out of private "
             "networks itself."},
    {"publish-ip", &cidr_list_type, INTO(publish_ip),
     .help = "The ranges that publishers are told requests come from, in the lists that /fetcher links to. "
             "Without it, those of source-address, unless egress-proxy is set."},
    {"browser-command", &command_type, INTO(poller.browser_command),
     .help = "A program that takes a URL and prints the feed. It is the last retry of a failed poll, for "
             "domains whose rule allows it."},
    {"browser-timeout", &duration_type, INTO(poller.browser_timeout), "60s", .most = "1d",
     .help = "How long browser-command may run."},
    {"browser-user-agent", &text_type, INTO(poller.browser_agent), POLLER_BROWSER_AGENT,
     .help = "The user agent that is sent to domains whose rule asks for a browser's."},
    {0},
};

static const struct setting schedule[] = {POLL_POLICY(POLL_SETTING){0}};

static const struct setting hubs[] = {
    {"hub-rule", &hub_rule_type, INTO(hub_rules),
     .help =
         "The hub of feeds that name none, or the wrong one: PATTERN HUB TOPIC, PATTERN HUB or PATTERN none. "
         "May be repeated."},
    LEASE_POLICY(LEASE_SETTING){0},
};

static const struct setting delivery[] = {
    {"heartbeat", &duration_type, INTO(delivery.heartbeat), "15s", .most = "1d",
     .help = "How often an idle event stream gets a heartbeat."},
    {"page-size", &size_type, INTO(delivery.page_size), "8MiB",
     .help = "A page of items in the API ends with the item that takes it past this size."},
    {"item-cache", &size_type, INTO(delivery.cache_size), "8MiB", .least = "0",
     .help = "Memory for a cache of the items that are asked for again and again."},
    {"webhook-batch", &number_type, INTO(delivery.webhook_batch), "100", .most = "1000",
     .help = "The most items in one request to a webhook."},
    {"webhook-size", &size_type, INTO(delivery.webhook_size), "512KiB",
     .help = "A request to a webhook ends with the item that takes it past this size."},
    {"webhook-concurrency", &number_type, INTO(delivery.webhook_concurrency), "256", .most = "100000",
     .help = "The most requests in flight to all webhooks together. One owner gets a little under half."},
    {"webhook-timeout", &duration_type, INTO(delivery.webhook_timeout), "30s", .most = "1d",
     .help = "How long a webhook's endpoint has to answer."},
    {"webhook-retry-first", &duration_type, INTO(delivery.webhook_retry_first), "1s",
     .help = "The wait before a webhook is tried again after its first failure. It doubles with each one."},
    {"webhook-retry-max", &duration_type, INTO(delivery.webhook_retry_max), "1h",
     .help = "The longest wait before a failing webhook is tried again."},
    {"thin-wait", &duration_type, INTO(delivery.thin_wait), "90s", .least = "0", .most = "1h",
     .help = "How long a webhook with `q` waits for a poll to bring the text of an item that was pushed "
             "without it."},
    {0},
};

static const struct setting limits[] = {
    {"max-feed-size", &size_type, INTO(poller.max_size), "64MiB", .most = "1GiB",
     .help = "The largest feed that is fetched, after decompression."},
    {"max-push-size", &size_type, INTO(server.max_push), "16MiB", .most = "1GiB",
     .help = "The largest push, after decompression."},
    {"max-opml-size", &size_type, INTO(server.max_opml), "64MiB", .most = "1GiB",
     .help = "The largest OPML file, or document of old articles, that can be imported."},
    {"max-body-size", &size_type, INTO(server.max_body), "1MiB", .most = "1GiB",
     .help = "The largest body of a request that is neither a push nor an import."},
    {"max-nesting", &number_type, INTO(server.max_nesting), "256", .most = "256",
     .help = "How deep the XML or JSON of a feed, an OPML file or a request may nest. It does not apply to "
             "HTML."},
    {"max-connections", &number_type, INTO(server.max_connections), "10000", .most = "1000000",
     .help = "The most connections from clients that may be open. At the limit, the one that has been idle "
             "or trickling longest is dropped."},
    {"max-streams", &number_type, INTO(server.max_streams), "8000", .most = "1000000",
     .help = "The most event streams and long polls that may be open. They count towards max-connections."},
    {"client-timeout", &duration_type, INTO(server.client_timeout), "30s", .most = "1d",
     .help = "How long a client has to send its headers, and how long it may stall after them."},
    {"fetch-wait", &duration_type, INTO(server.fetch_wait), "5m",
     .help = "How long a subscription or a refresh waits for its fetch before it gets 503."},
    {"stop-timeout", &duration_type, INTO(server.stop_timeout), "10s",
     .help = "How long accepted requests may still run after SIGTERM."},
    {"body-memory", &size_type, INTO(body_memory), "256MiB",
     .help = "Memory for the bodies of all pushes and requests in flight. One caller gets half. Past it they "
             "get 503."},
    {"fetch-memory", &size_type, INTO(net.memory), "128MiB",
     .help = "Memory for the bodies of all fetches, until they are stored. Large ones that do not fit go to "
             "`fetch-spool`."},
    {"parse-memory", &size_type, INTO(store.parse_memory), "64MiB",
     .help = "Memory for the parsed entries of all polls, pushes and imports, until they are stored. Those "
             "that do not fit go to temporary files in the data folder."},
    {"fetch-spool", &size_type, INTO(net.spool), "4GiB", .least = "0",
     .help = "Disk space in the data folder for fetched bodies that do not fit in `fetch-memory`. Past it, "
             "large downloads take turns."},
    {"workers", &number_type, INTO(workers), .most = "1024",
     .help = "How many processors the work is spread over: parsing, queries and TLS connections. Without it, "
             "all of them."},
    {0},
};

static const struct setting cluster[] = {
    {"nats", &url_list_type, INTO(cluster.urls),
     .help = "Run as one node of a cluster, on these NATS servers. A URL may hold a user and password, or a "
             "token."},
    {"node-name", &text_type, INTO(cluster.node),
     .help = "What the cluster calls this node. Without it, the machine's name and the port."},
    {"nats-stream", &text_type, INTO(cluster.stream), "tidings",
     .help = "The name of the JetStream stream that holds the changes of the cluster. Each cluster needs its "
             "own."},
    {"nats-stream-size", &size_type, INTO(cluster.stream_size), "1GiB", .least = "16KiB",
     .help = "How much the JetStream stream keeps, if this node creates it. A node that falls further behind "
             "copies a peer's store."},
    {"nats-credentials", &file_type, INTO(cluster.credentials),
     .help = "A credentials file to sign in to NATS with."},
    {"nats-ca-file", &file_type, INTO(cluster.ca_file),
     .help = "Connect to NATS with TLS, and trust the certificate authorities in this PEM file."},
    {"nats-cert", &file_type, INTO(cluster.cert), .help = "A client certificate for NATS."},
    {"nats-key", &file_type, INTO(cluster.key), .help = "The private key of nats-cert."},
    {0},
};

const struct setting_group setting_groups[] = {
    {"Basics", basics},     {"Items", items},
    {"Storage", storage},   {"Fetching", fetching},
    {"Schedule", schedule}, {"WebSub", hubs},
    {"Delivery", delivery}, {"Limits", limits},
    {"Cluster", cluster},   {0},
};

const struct setting *setting_find(struct spelling *name)
{
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            if (spelling_matches(name, setting->name))
                return setting;
    return NULL;
}
