#include "cli/client/remote.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static void count_webhook(void *counts, json_t *webhook)
{
    const char *state = reply_text(webhook, "status.state");
    json_object_set_new(counts, state, json_integer(json_integer_value(json_object_get(counts, state)) + 1));
}

/* One object with what the stats, the webhooks and the cluster say, or NULL for a failure. */
static json_t *gather_status(struct remote *remote)
{
    json_t *status = remote_get(remote, "/v1/stats");
    json_t *cluster = status ? remote_get(remote, "/v1/cluster") : NULL, *webhooks = json_object();
    bool done = cluster && remote_each(remote, "/v1/webhooks", "webhooks", count_webhook, webhooks);
    json_object_set_new(status, "cluster", cluster);
    json_object_set_new(status, "webhooks", webhooks);
    if (!done)
        json_decref(status);
    return done ? status : NULL;
}

/* The counts of an object that are not 0, as in "3 active, 1 failed". */
static void print_counts(const char *name, json_t *counts)
{
    struct buffer text = {0};
    for (void *each = json_object_iter(counts); each; each = json_object_iter_next(counts, each)) {
        long long count = json_integer_value(json_object_iter_value(each));
        const char *state = json_object_iter_key(each);
        if (count)
            buffer_format(&text, "%s%lld %s", text.size ? ", " : "", count,
                          string_equal(state, "none") ? "without a hub" : state);
    }
    terminal_line(stdout, "%-9s %s", name, text.size ? buffer_string(&text) : "none");
    buffer_free(&text);
}

static void print_cluster(json_t *cluster)
{
    json_t *members = reply_member(cluster, "members");
    size_t alive = 0;
    for (size_t i = 0; i < json_array_size(members); i++)
        alive += json_is_true(reply_member(json_array_get(members, i), "alive"));
    terminal_line(stdout, "cluster   %zu of %zu nodes alive; this is %s, %lld changes behind", alive,
                  json_array_size(members), reply_text(cluster, "node"), reply_number(cluster, "lag"));
}

static void print_status(const struct remote *remote, json_t *status)
{
    long long failing = reply_number(status, "feeds.failing");
    terminal_line(stdout, "server    tidings %s at %s", reply_text(status, "version"), remote->server);
    terminal_line(stdout, "public    %s",
                  reply_text_or(status, "public_url", "no public-url is set, so it only polls"));
    terminal_line(stdout, "feeds     %lld, %lld failing%s", reply_number(status, "feeds.fetched"), failing,
                  failing ? " ('tidings list --failing' names them)" : "");
    print_counts("push", reply_member(status, "feeds.push"));
    terminal_line(stdout, "items     %lld", reply_number(status, "items"));
    print_counts("webhooks", reply_member(status, "webhooks"));
    terminal_line(stdout, "store     %.1f MiB", (double)reply_number(status, "store.size_bytes") / 0x1p20);
    if (json_is_true(reply_member(status, "cluster.clustered")))
        print_cluster(reply_member(status, "cluster"));
}

static bool show_status(struct remote *remote)
{
    json_t *status = gather_status(remote);
    if (!status)
        return false;
    if (remote->json)
        reply_print(status);
    else
        print_status(remote, status);
    bool writes = true;
    if (*reply_text(status, "store.error"))
        writes = remote_fail(remote, "the store cannot write: %s", reply_text(status, "store.error"));
    else if (json_is_false(reply_member(status, "cluster.quorum")))
        writes = remote_fail(remote, "the cluster has no quorum, so nothing can be written");
    json_decref(status);
    return writes;
}

const struct subcommand status_command = {
    .name = "status",
    .summary = "Show how the server is doing",
    .description = "Prints the server's version, how many feeds are failing or pushed, the state of the "
                   "webhooks, the store's size and the cluster's nodes. It needs an admin token, and fails "
                   "if the server cannot write.",
    .examples = "tidings status\n"
                "tidings status --json | jq .feeds.failing",
    .run_remotely = show_status,
};
