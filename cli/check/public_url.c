#include "cli/check/check.h"

#include "cli/check/stand_in.h"
#include "cli/client/reply.h"
#include "cli/common/instance.h"

enum {
    LARGEST_REPLY = 4096,
};

static void report_reply(struct report *report, const char *url, const struct net_reply *reply,
                         const char *instance, bool clustered)
{
    json_t *health = json_loadb(reply->body.data, reply->body.size, 0, NULL);
    const char *found = reply_text(health, "instance");
    if (reply->error.code)
        report_add(report, "public-url", CHECK_FAILED, "%s cannot be reached: %s", url, reply->error.detail);
    else if (string_equal(found, instance))
        report_add(report, "public-url", CHECK_OK, "%s leads to this server", url);
    else if (*found && clustered)
        report_add(report, "public-url", CHECK_WARNING,
                   "%s leads to another tidings, which is right if that is a node of this cluster", url);
    else if (*found)
        report_add(report, "public-url", CHECK_FAILED, "%s leads to a tidings with another data folder", url);
    else if (net_reply_is_redirect(reply))
        report_add(report, "public-url", CHECK_FAILED, "%s redirects to %s, and hubs may not follow", url,
                   reply->location);
    else
        report_add(report, "public-url", CHECK_FAILED,
                   "%s does not lead to tidings: it answered with status %d", url, (int)reply->status);
    json_decref(health);
}

void check_public_url(struct report *report, const struct settings *settings, struct net *net)
{
    if (!settings->server.public_url) {
        report_add(report, "public-url", CHECK_WARNING,
                   "none is set, so hubs cannot push and tidings only polls");
        return;
    }
    struct arena arena = {0};
    const char *instance = instance_name(&arena, settings->store.folder);
    const char *url = arena_format(&arena, "%s/healthz", settings->server.public_url);
    struct net_request request = {
        .purpose = NET_CHECK, .url = url, .max_size = LARGEST_REPLY, .trusted = true};
    struct stand_in *private = stand_in_start(&settings->server, settings->server.listen, instance);
    struct stand_in *public = stand_in_start(&settings->server, settings->server.callback_listen, instance);
    struct net_reply *reply = net_fetch(net, &request);
    stand_in_stop(public);
    stand_in_stop(private);
    report_reply(report, url, reply, instance, settings->cluster.urls != NULL);
    net_reply_free(reply);
    arena_free(&arena);
}
