/* The command feed. */
#include "cli/client/field_flags.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/common/terminal.h"

static const struct field_flag feed_fields[] = {
    {"interval", "interval_s", .convert = field_as_seconds},
    {"keep-days", "keep_days", .convert = field_as_number},
    {"hub", "hub", .convert = field_as_text},
    {"topic", "topic", .convert = field_as_text},
    {0},
};

static const char *feed_path(struct remote *remote, const char *rest)
{
    return records_path(remote, "/v1/feeds", rest);
}

static void print_feeds(json_t *feeds)
{
    printf("%-6s %-12s %6s  %-44s  %s\n", "FEED", "SUBSCRIBERS", "ITEMS", "URL", "TITLE");
    for (size_t i = 0; i < json_array_size(feeds); i++) {
        json_t *feed = json_array_get(feeds, i);
        terminal_line(stdout, "%-6s %-12lld %6lld  %-44s  %s", reply_text(feed, "id"),
                      reply_number(feed, "subscribers"), reply_number(feed, "items"), reply_text(feed, "url"),
                      reply_text(feed, "title"));
    }
}

static bool list_feeds(struct remote *remote)
{
    const char *target =
        remote_query(remote, "/v1/feeds", "q", invocation_flag(remote->invocation, "search"));
    target = remote_query(remote, target, "host", invocation_flag(remote->invocation, "host"));
    target = remote_query(remote, target, "domain", invocation_flag(remote->invocation, "domain"));
    return records_list(remote, target, "feeds", print_feeds);
}

static void print_history(json_t *history)
{
    printf("%-20s %-6s %-14s %4s  %s\n", "AT", "KIND", "OUTCOME", "NEW", "DETAIL");
    for (size_t i = 0; i < json_array_size(history); i++) {
        json_t *entry = json_array_get(history, i);
        terminal_line(stdout, "%-20s %-6s %-14s %4lld  %s", reply_text(entry, "at"),
                      reply_text(entry, "kind"), reply_text(entry, "outcome"),
                      reply_number(entry, "items.new"), reply_text(entry, "detail"));
    }
}

static bool show_history(struct remote *remote)
{
    return records_list(remote, feed_path(remote, "/history"), "history", print_history);
}

static void print_changed(json_t *feed)
{
    json_t *settings = reply_pick(feed, "id url interval_s keep_days");
    json_object_update_new(settings, reply_pick(reply_member(feed, "push"), "hub topic"));
    records_print_fields(settings);
    json_decref(settings);
}

static bool change_feed(struct remote *remote)
{
    json_t *fields = fields_from_flags(remote, feed_fields, NULL);
    return records_show(remote, records_send(remote, "PATCH", feed_path(remote, ""), fields), print_changed);
}

static void print_archiving(json_t *feed)
{
    terminal_line(stdout, "Any older pages are read in the background; 'tidings why %s' shows how that ends.",
                  reply_text(feed, "id"));
}

static bool archive_feed(struct remote *remote)
{
    json_t *feed = records_send(remote, "POST", feed_path(remote, "/archive"), json_object());
    return records_show(remote, feed, print_archiving);
}

static bool erase_feed(struct remote *remote)
{
    return records_remove(remote, feed_path(remote, ""), "erased", "Erased feed");
}

/* Puts the feed's id in place of the operand, so that the actions need not know of URLs. An address may have
 * several feeds, one public and others private, and none of them may be changed on a guess. */
static bool resolve_operand(struct remote *remote)
{
    struct invocation *invocation = remote->invocation;
    if (invocation->operand_count < 2 || !resolve_is_url(invocation->operands[1]))
        return true;
    json_t *feed = resolve_feed(remote, invocation->operands[1]), *alike = json_array();
    bool done =
        feed && remote_collect(remote, remote_query(remote, "/v1/feeds", "url", reply_text(feed, "url")),
                               "feeds", alike);
    /* Feeds that have merged count as one, and the one that is still fetched stands for them. */
    const char *id = reply_text(feed, "id"), *fetched = reply_text_or(feed, "merged_into", id);
    for (size_t i = 0; done && i < json_array_size(alike); i++) {
        json_t *other = json_array_get(alike, i);
        if (string_equal(reply_text(other, "id"), fetched))
            id = fetched;
        else if (!string_equal(reply_text(other, "merged_into"), fetched))
            done = remote_fail(remote, "%zu feeds have that address; give an id from 'tidings feed list'",
                               json_array_size(alike));
    }
    invocation->operands[1] = arena_string(&invocation->arena, bytes_of(id));
    json_decref(feed);
    json_decref(alike);
    return done;
}

static bool manage_feeds(struct remote *remote)
{
    static const struct action actions[] = {
        {"list", 0, list_feeds},    {"history", 1, show_history}, {"archive", 1, archive_feed},
        {"change", 1, change_feed}, {"erase", 1, erase_feed},     {0},
    };
    if (!remote->invocation->operand_count)
        return list_feeds(remote);
    return resolve_operand(remote) &&
           records_run_action(remote, actions,
                              "feed takes list, or history, archive, change or erase and a URL or an id");
}

static const struct flag feed_flags[] = {
    {"search", "TEXT", "List only feeds with this in their title, address or tags."},
    {"host", "HOST", "List only feeds on exactly this host."},
    {"domain", "DOMAIN", "List only feeds on this host or one below it."},
    {"interval", "DURATION", "Poll it this often, as in 5m or 1d."},
    {"keep-days", "NUMBER", "Keep its items for this many days, whatever the setting says."},
    {"hub", "URL", "Subscribe at this hub, and not at the one that the feed names."},
    {"topic", "URL", "Subscribe to this topic there."},
    CLEAR_FLAG,
    {0},
};

const struct subcommand feed_command = {
    .name = "feed",
    .operands = "[list | history|archive|change|erase URL|FEED]",
    .most_operands = 2,
    .summary = "Show a feed's history, read its archive, set its pace, or erase it",
    .description =
        "Manages feeds, which subscribers share. history lists its recent polls, pushes and lease steps. "
        "archive reads its older pages, and stores their entries as backfill. change and erase are for "
        "admins: change sets only what its flags name, and erase removes the feed for good, with its "
        "subscriptions and items. Without an action, it lists, also feeds that nobody follows.",
    .examples = "tidings feed archive https://example.org/feed.xml\n"
                "tidings feed change 7 --interval 5m\n"
                "tidings feed change 7 --clear interval",
    .flags = {feed_flags},
    .run_remotely = manage_feeds,
};
