/* Every setting. After a change here, scripts/reference writes the docs and the example config again. */
#include "cli/settings/settings.h"

#define INTO(member) offsetof(struct settings, member), sizeof(((struct settings *)NULL)->member)

static const struct setting basics[] = {
    {"data", &folder_type, INTO(store.folder), DEFAULT_DATA,
     .help = "The store's folder, on a local file system. It is made if it is missing."},
    {"listen", &address_type, INTO(server.listen), DEFAULT_LISTEN,
     .help = "Where all routes are served. Port 0 picks a free one."},
    {"callback-listen", &address_type, INTO(server.callback_listen),
     .help = "A second listener with the public routes only, which keeps the API off the public port."},
    {"public-url", &base_url_type, INTO(server.public_url),
     .help = "How hubs reach this server. It may have a path, which a proxy may keep or strip. Without it "
             "tidings only polls."},
    {"tls-cert", &file_type, INTO(server.tls_cert),
     .help = "Serve HTTPS with this PEM certificate chain. SIGHUP reads it again."},
    {"tls-key", &file_type, INTO(server.tls_key), .help = "The certificate's private key."},
    {"log-level", &log_level_type, INTO(log.level), "info", .help = "The least that is logged."},
    {"log-format", &log_format_type, INTO(log.json), "text", .help = "How each line of the log is written."},
    {0},
};

static const struct setting storage[] = {
    {"keep-days", &days_type, INTO(policy.item.keep), .least = "0", .most = "36500",
     .help = "Remove items that were received longer ago. Without it, or with 0, all are kept."},
    {"remember-pruned", &duration_type, INTO(policy.item.remember), "365d",
     .help = "How long after a feed last listed a removed item it is still known, and so not taken for new."},
    {"push-shield", &duration_type, INTO(policy.item.push_shield), "1h", .least = "0",
     .help = "Where no date decides, a poll does not overwrite a push that is younger than this."},
    {"search", &switch_type, INTO(keeps_index), "on", .help = "Whether a search index is kept."},
    {"search-memory", &size_type, INTO(search.memory), "16MiB", .least = "4KiB",
     .help = "Memory for the newest items' words, before they are written to the index."},
    {"map-size", &size_type, INTO(store.map_size), "64GiB", .least = "64KiB",
     .help =
         "The address space that the store starts with. It takes no memory or disk, and grows by itself."},
    {"write-queue", &number_type, INTO(store.queue_length), "8192",
     .help = "Changes that may wait to be written. Past it, requests get 503."},
    {"write-wait", &duration_type, INTO(store.longest_wait), "2s",
     .help = "How long the queue of changes may take, at the pace of the last commit. Past it, requests get "
             "503."},
    {0},
};

static const struct setting fetching[] = {
    {"allow-net", &cidr_list_type, INTO(net.allow_net),
     .help = "Ranges that feeds and hubs may be in although they are loopback, private or link-local."},
    {"ca-file", &file_type, INTO(net.ca_file), .help = "Authorities to trust besides the system's, as PEM."},
    {"contact-url", &url_type, INTO(net.contact_url),
     .help = "The page for publishers that the user agent names. Without it, PUBLIC_URL/fetcher."},
    {"host-connections", &number_type, INTO(net.host_connections), "2", .most = "100000",
     .help = "Requests in flight to one host."},
    {"host-rate", &rate_type, INTO(net.host_rate), "2", .least = "0",
     .help = "Requests started each second to one host; 0 for no limit."},
    {"fetch-concurrency", &number_type, INTO(net.concurrency), "256", .most = "100000",
     .help = "Requests in flight over all hosts."},
    {"fetch-timeout", &duration_type, INTO(net.timeout), "30s", .most = "1d",
     .help = "How long a request to a site or a hub may take."},
    {"max-redirects", &number_type, INTO(poller.max_redirects), "10", .least = "0", .most = "100",
     .help = "Redirects that one poll follows."},
    {"retry-after-default", &duration_type, INTO(net.retry_after_default), "10m",
     .help = "The wait after a 429 that names none."},
    {"retry-after-max", &duration_type, INTO(net.retry_after_max), "48h",
     .help = "The longest Retry-After that is waited out."},
    {"source-address", &ip_list_type, INTO(net.source_addresses),
     .help = "Local addresses to send from. A first try uses the first, and retries use the others."},
    {"proxy", &url_list_type, INTO(net.proxies),
     .help = "Proxies for retries. A proxy must keep requests out of private networks itself."},
    {"publish-ip", &cidr_list_type, INTO(publish_ip),
     .help = "The ranges in the published address lists. Without it, the source addresses."},
    {"browser-command", &command_type, INTO(poller.browser_command),
     .help = "The last retry, for domains that allow it: a program that takes a URL and prints the feed."},
    {"browser-timeout", &duration_type, INTO(poller.browser_timeout), "60s", .most = "1d",
     .help = "How long that program may run."},
    {"browser-user-agent", &text_type, INTO(poller.browser_agent), POLLER_BROWSER_AGENT,
     .help = "The user agent for domains that are set to a browser's."},
    {0},
};

static const struct setting schedule[] = {
    {"poll-min", &duration_type, INTO(policy.poll.active_min), "30m",
     .help = "The shortest interval that a feed's own rhythm leads to."},
    {"poll-max", &duration_type, INTO(policy.poll.active_max), "4h", .help = "The longest such interval."},
    {"poll-min-few", &duration_type, INTO(policy.poll.active_min_few), "1h",
     .help = "In place of poll-min, for a feed with few subscribers."},
    {"few-subscribers", &number_type, INTO(policy.poll.few), "5", .least = "0",
     .help = "Fewer than this are few."},
    {"poll-boosted", &duration_type, INTO(policy.poll.boosted), "10m",
     .help = "The interval of a boosted feed."},
    {"poll-pro", &duration_type, INTO(policy.poll.pro), "1h",
     .help = "The longest interval of a feed with a pro or team subscriber."},
    {"poll-push-fallback", &duration_type, INTO(policy.poll.push_fallback), "4h",
     .help = "The interval of a feed whose hub pushes."},
    {"quiet-month", &duration_type, INTO(policy.poll.month), "30d",
     .help = "How long a feed is dormant or failing before it slows to poll-quiet-month."},
    {"poll-quiet-month", &duration_type, INTO(policy.poll.month_interval), "1d",
     .help = "Its interval then."},
    {"quiet-year", &duration_type, INTO(policy.poll.year), "365d",
     .help = "How long a feed is dormant or failing before it slows to poll-quiet-year."},
    {"poll-quiet-year", &duration_type, INTO(policy.poll.year_interval), "7d", .help = "Its interval then."},
    {"push-poll-gap", &duration_type, INTO(policy.poll.push_poll_gap), "1m", .least = "0",
     .help = "The least time between polls that pushes cause."},
    {"poll-unconditional", &duration_type, INTO(policy.poll.unconditional), "7d",
     .help = "How often a feed is fetched without validators, for servers that answer 304 for ever."},
    {"temporary-redirect", &duration_type, INTO(policy.poll.temporary_redirect), "24h",
     .help = "How long a temporary redirect is remembered."},
    {0},
};

static const struct setting hubs[] = {
    {"hub-rule", &hub_rule_type, INTO(hub_rules),
     .help =
         "The hub of feeds that name none, or the wrong one: PATTERN HUB TOPIC, PATTERN HUB or PATTERN none. "
         "May be repeated."},
    {"hub-silence", &duration_type, INTO(policy.lease.silence), "10m",
     .help = "A hub is silent if no push comes this long before or after a poll that finds a new item."},
    {"lease-length", &duration_type, INTO(policy.lease.length), "10d", .least = "1s",
     .help = "The lease that hubs are asked for, and that is assumed where a hub names none."},
    {"verify-timeout", &duration_type, INTO(policy.lease.verify_timeout), "8s",
     .help = "How long a hub has to verify a request before it is asked again. It doubles with each try."},
    {"lease-retry-first", &duration_type, INTO(policy.lease.retry_first), "3s",
     .help = "The first wait after a hub has failed."},
    {"lease-retry-max", &duration_type, INTO(policy.lease.retry_max), "1h", .help = "The longest such wait."},
    {"denied-retry", &duration_type, INTO(policy.lease.denied_retry), "1d",
     .help = "How long after a denial a hub is asked again."},
    {"lease-refetch", &duration_type, INTO(policy.lease.refetch), "1h",
     .help = "A feed that was fetched longer ago is fetched again before its lease is renewed."},
    {"resubscribe-spread", &duration_type, INTO(policy.lease.spread), "1h", .least = "0",
     .help = "When public-url changes, the most time that subscribing everything again is spread over."},
    {0},
};

static const struct setting delivery[] = {
    {"heartbeat", &duration_type, INTO(delivery.heartbeat), "15s", .most = "1d",
     .help = "How often an idle event stream gets a heartbeat."},
    {"page-size", &size_type, INTO(delivery.page_size), "8MiB",
     .help = "A page of items ends with the item that passes this size."},
    {"item-cache", &size_type, INTO(delivery.cache_size), "8MiB", .least = "0",
     .help = "Memory for items that were served lately."},
    {"webhook-batch", &number_type, INTO(delivery.webhook_batch), "100", .most = "1000",
     .help = "The most items in one delivery."},
    {"webhook-size", &size_type, INTO(delivery.webhook_size), "512KiB",
     .help = "A delivery ends with the item that passes this size."},
    {"webhook-concurrency", &number_type, INTO(delivery.webhook_concurrency), "256", .most = "100000",
     .help = "Deliveries in flight."},
    {"webhook-timeout", &duration_type, INTO(delivery.webhook_timeout), "30s", .most = "1d",
     .help = "How long an endpoint has to answer."},
    {"webhook-retry-first", &duration_type, INTO(delivery.webhook_retry_first), "1s",
     .help = "The wait after a delivery's first failure. It doubles with each one."},
    {"webhook-retry-max", &duration_type, INTO(delivery.webhook_retry_max), "1h",
     .help = "The longest such wait."},
    {0},
};

static const struct setting limits[] = {
    {"max-feed-size", &size_type, INTO(poller.max_size), "64MiB", .most = "1GiB",
     .help = "The largest feed that is fetched, after decompression."},
    {"max-push-size", &size_type, INTO(server.max_push), "16MiB", .most = "1GiB",
     .help = "The largest push, after decompression."},
    {"max-opml-size", &size_type, INTO(server.max_opml), "64MiB", .most = "1GiB",
     .help = "The largest OPML file."},
    {"max-body-size", &size_type, INTO(server.max_body), "1MiB", .most = "1GiB",
     .help = "The largest body of any other request."},
    {"max-nesting", &number_type, INTO(server.max_nesting), "256", .most = "256",
     .help = "How deep XML, HTML and JSON may nest."},
    {"max-connections", &number_type, INTO(server.max_connections), "10000", .most = "1000000",
     .help = "Open connections. At the limit, the one that has been idle or trickling longest is dropped."},
    {"max-streams", &number_type, INTO(server.max_streams), "8000", .most = "1000000",
     .help = "How many of those may be event streams and long polls."},
    {"client-timeout", &duration_type, INTO(server.client_timeout), "30s", .most = "1d",
     .help = "How long a client has to send its headers, and how long it may stall after them."},
    {"fetch-wait", &duration_type, INTO(server.fetch_wait), "5m",
     .help = "How long a subscription or a refresh waits for its fetch before it gets 503."},
    {"stop-timeout", &duration_type, INTO(server.stop_timeout), "10s",
     .help = "How long accepted requests may still run after SIGTERM."},
    {"body-memory", &size_type, INTO(body_memory), "256MiB",
     .help = "Memory for the bodies of all pushes and requests in flight. Past it they get 503."},
    {"fetch-memory", &size_type, INTO(net.memory), "128MiB",
     .help = "Memory for the bodies of all fetches in flight. Past it they wait."},
    {"workers", &number_type, INTO(workers), .most = "1024",
     .help = "Threads that parse feeds and answer queries. Without it, one for each processor, and at least "
             "two."},
    {0},
};

static const struct setting cluster[] = {
    {"nats", &url_list_type, INTO(cluster.urls),
     .help = "Run as one node of a cluster, on these NATS servers. A URL may hold a user and password, or a "
             "token."},
    {"node-name", &text_type, INTO(cluster.node),
     .help = "What the cluster calls this node. Without it, the machine's name and the port."},
    {"nats-stream", &text_type, INTO(cluster.stream), "tidings",
     .help = "The JetStream stream. Each cluster needs its own."},
    {"nats-stream-size", &size_type, INTO(cluster.stream_size), "1GiB",
     .help = "How much the stream keeps, if this node creates it. A node that falls further behind copies a "
             "peer's store."},
    {"nats-credentials", &file_type, INTO(cluster.credentials), .help = "A NATS credentials file."},
    {"nats-ca-file", &file_type, INTO(cluster.ca_file),
     .help = "Use TLS, and trust these authorities for NATS."},
    {"nats-cert", &file_type, INTO(cluster.cert), .help = "A client certificate for NATS."},
    {"nats-key", &file_type, INTO(cluster.key), .help = "That certificate's private key."},
    {0},
};

const struct setting_group setting_groups[] = {
    {"Basics", basics},     {"Storage", storage}, {"Fetching", fetching},
    {"Schedule", schedule}, {"WebSub", hubs},     {"Delivery", delivery},
    {"Limits", limits},     {"Cluster", cluster}, {0},
};

const struct setting *setting_find(struct spelling *name)
{
    for (const struct setting_group *group = setting_groups; group->title; group++)
        for (const struct setting *setting = group->settings; setting->name; setting++)
            if (spelling_matches(name, setting->name))
                return setting;
    return NULL;
}
