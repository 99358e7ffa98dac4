#include "cli/client/field_flags.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static void print_feed(struct arena *arena, json_t *feed)
{
    terminal_line(stdout, "%s", reply_feed_name(arena, reply_text(feed, "title"), reply_text(feed, "url")));
    if (*reply_text(feed, "description"))
        terminal_line(stdout, "  %s", reply_text(feed, "description"));
    if (*reply_text(feed, "hub"))
        terminal_line(stdout, "  Its hub is %s.", reply_text(feed, "hub"));
    json_t *items = reply_member(feed, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        terminal_line(stdout, "  %-10.10s  %s", reply_text(item, "date_published"),
                      reply_text_or(item, "title", reply_text_or(item, "url", reply_text(item, "id"))));
    }
}

static bool discover(struct remote *remote)
{
    json_t *auth = fields_from_flags(remote, auth_fields, NULL);
    if (!auth)
        return false;
    json_t *body = json_pack("{s:s, s:O*}", "url", remote->invocation->operands[0], "auth",
                             json_object_size(auth) ? auth : NULL);
    json_decref(auth);
    if (!body)
        return remote_misused(remote, "the URL must be UTF-8");
    json_t *reply = records_send(remote, "POST", "/v1/discover", body);
    if (!reply)
        return false;
    json_t *feeds = reply_member(reply, "feeds");
    if (remote->json)
        reply_print(reply);
    for (size_t i = 0; !remote->json && i < json_array_size(feeds); i++) {
        fputs(i ? "\n" : "", stdout);
        print_feed(&remote->invocation->arena, json_array_get(feeds, i));
    }
    bool found =
        json_array_size(feeds) || remote_fail(remote, "no feed was found: %s", reply_text(reply, "detail"));
    json_decref(reply);
    return found;
}

const struct subcommand discover_command = {
    .name = "discover",
    .operands = "URL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Find the feeds of a site",
    .description =
        "Has the server look for the feeds of a page, and prints those that work, best first, with their "
        "newest items. "
        "Nothing is stored. Given the same address, add subscribes to the first. It fails if there is none.",
    .examples = "tidings discover example.org\n"
                "tidings discover https://example.org/blog/ --json | jq -r '.feeds[].url'",
    .flags = {auth_flags},
    .run_remotely = discover,
};
