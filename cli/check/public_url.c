#include "cli/check/check.h"

#include "base/url/url.h"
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

/* WordPress's hub calls an https callback on port 443 whatever its address says, and an http one only on 80
 * or 8080. */
static void check_port(struct report *report, const char *url)
{
    struct bytes authority = url_authority(url), host = url_host(url);
    bool secure = bytes_start_with_any_case(bytes_of(url), BYTES("https:"));
    bool has_port = !bytes_end_with(authority, BYTES("]")) && bytes_find(authority, BYTES(":"));
    bool usual = secure
                     ? bytes_end_with(authority, BYTES(":443"))
                     : bytes_end_with(authority, BYTES(":80")) || bytes_end_with(authority, BYTES(":8080"));
    bool local = bytes_start_with(host, BYTES("127.")) || bytes_equal(host, BYTES("localhost"));
    if (has_port && !usual && (secure || !local))
        report_add(report, "public-url", CHECK_WARNING,
                   "WordPress's hub cannot push to the port in %s: use https on port 443", url);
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
    check_port(report, settings->server.public_url);
    net_reply_free(reply);
    arena_free(&arena);
}
