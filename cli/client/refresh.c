#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/common/terminal.h"

/* The feed's count of items would also show what a hub has pushed meanwhile, so this asks its history. */
static bool print_last_poll(struct remote *remote, json_t *feed)
{
    struct arena *arena = &remote->invocation->arena;
    const char *id = reply_text(feed, "id");
    json_t *reply =
        remote_get(remote, arena_format(arena, "%s/history", remote_record(remote, "/v1/feeds", id)));
    if (!reply)
        return false;
    json_t *history = reply_member(reply, "history"), *poll = NULL;
    for (size_t i = 0; !poll && i < json_array_size(history); i++)
        if (string_equal(reply_text(json_array_get(history, i), "kind"), "poll"))
            poll = json_array_get(history, i);
    const char *found =
        *reply_text(feed, "merged_into")
            ? arena_format(arena, "it has merged into feed %s", reply_text(feed, "merged_into"))
            : arena_format(arena, "%lld new, %lld updated, %lld deleted", reply_number(poll, "items.new"),
                           reply_number(poll, "items.updated"), reply_number(poll, "items.deleted"));
    terminal_line(stdout, "Refreshed feed %s, %s: %s.", id,
                  reply_feed_name(arena, reply_text(feed, "title"), reply_text(feed, "url")), found);
    json_decref(reply);
    return true;
}

static bool refresh_one(struct remote *remote, const char *typed)
{
    json_t *known = resolve_feed(remote, typed);
    if (!known)
        return false;
    const char *record = remote_record(remote, "/v1/feeds", reply_text(known, "id"));
    json_decref(known);
    const char *target = arena_format(&remote->invocation->arena, "%s/refresh", record);
    json_t *feed = remote_call(
        remote, &(struct remote_request){"POST", target, "application/json", .body = BYTES("{}")});
    if (!feed)
        return false;
    if (remote->json)
        reply_print(feed);
    const char *error = reply_text(feed, "poll.last_error");
    bool done = *error ? remote_fail(remote, "%s", error) : remote->json || print_last_poll(remote, feed);
    json_decref(feed);
    return done;
}

static void print_pinged(json_t *reply)
{
    long long count = reply_number(reply, "feeds");
    terminal_line(stdout, "%lld feed%s will be polled soon.", count, count == 1 ? "" : "s");
}

static bool ping(struct remote *remote)
{
    const struct invocation *invocation = remote->invocation;
    json_t *urls = json_array(), *body = json_pack("{s:o}", "urls", urls);
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *url = invocation->operands[i];
        if (!resolve_is_url(url) || json_array_append_new(urls, json_string(url)) != 0) {
            json_decref(body);
            return remote_misused(remote, "--no-wait takes URLs in UTF-8, and no ids");
        }
    }
    json_t *reply = records_send(remote, "POST", "/v1/refresh", body);
    bool found = reply_number(reply, "feeds") > 0;
    return records_show(remote, reply, print_pinged) &&
           (found || remote_fail(remote, "no feed has such an address"));
}

static bool refresh_all(struct remote *remote)
{
    return invocation_flag(remote->invocation, "no-wait") ? ping(remote)
                                                          : remote_each_operand(remote, refresh_one);
}

static const struct flag refresh_flags[] = {
    {"no-wait", NULL,
     "Schedule a poll of every feed at these URLs, and return at once. Fails if there is none."},
    {0},
};

const struct subcommand refresh_command = {
    .name = "refresh",
    .operands = "URL|FEED...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Poll feeds now",
    .description = "Polls each feed at once, waits for it, and says what that poll found. It fails if a poll "
                   "does. A number is a feed's id, from the FEED column of list.",
    .examples = "tidings refresh https://example.org/feed.xml\n"
                "tidings refresh 7 8",
    .flags = {refresh_flags},
    .run_remotely = refresh_all,
};
