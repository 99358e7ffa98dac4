#include "base/json.h"
#include "cli/client/remote.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

#define LIST_ROW(items) "%-6s %-6s %-12s %-8s %6" items "  %-44s  %s"

struct listing {
    bool json;
    bool only_failing;
    struct buffer text; /* the JSON so far, which takes far less memory than its tree */
    size_t count;
};

static const char *state_of(json_t *feed)
{
    if (*reply_text(feed, "poll.failing_since"))
        return "failing";
    if (string_equal(reply_text(feed, "push.state"), "active"))
        return "pushed";
    return reply_number(feed, "poll.interval_s") ? "polled" : "paused";
}

static void list_one(void *context, json_t *subscription)
{
    struct listing *listing = context;
    if (listing->only_failing && !*reply_text(subscription, "feed.poll.failing_since"))
        return;
    if (listing->json) {
        reply_write(&listing->text, subscription);
        return;
    }
    if (listing->count++ == 0)
        printf(LIST_ROW("s") "\n", "ID", "FEED", "SUBSCRIBER", "STATE", "ITEMS", "URL", "TITLE");
    terminal_line(stdout, LIST_ROW("lld"), reply_text(subscription, "id"),
                  reply_text(subscription, "feed.id"), reply_text(subscription, "subscriber"),
                  state_of(reply_member(subscription, "feed")), reply_number(subscription, "feed.items"),
                  reply_text(subscription, "url"),
                  reply_text_or(subscription, "title", reply_text(subscription, "feed.title")));
}

static bool list_all(struct remote *remote)
{
    struct listing listing = {
        .json = remote->json,
        .only_failing = invocation_flag(remote->invocation, "failing") != NULL,
    };
    json_open_object(&listing.text, NULL);
    json_open_array(&listing.text, "subscriptions");
    const char *target = remote_query(remote, "/v1/subscriptions", "subscriber",
                                      invocation_flag(remote->invocation, "subscriber"));
    target = remote_query(remote, target, "tag", invocation_flag(remote->invocation, "tag"));
    bool done = remote_each(remote, target, "subscriptions", list_one, &listing);
    json_close_array(&listing.text);
    json_close_object(&listing.text);
    if (done && remote->json)
        terminal_json(buffer_bytes(&listing.text));
    else if (done && !listing.count)
        fputs(listing.only_failing  ? "No feed is failing.\n"
              : strchr(target, '?') ? "No subscription matches.\n"
                                    : "No subscriptions; 'tidings add URL' makes one.\n",
              stderr);
    buffer_free(&listing.text);
    return done;
}

static const struct flag list_flags[] = {
    {"subscriber", "NAME", "Only this subscriber's."},
    {"tag", "TAG", "Only those with this tag."},
    {"failing", NULL, "Only those whose feed is failing."},
    {0},
};

const struct subcommand list_command = {
    .name = "list",
    .summary = "List the subscriptions",
    .description =
        "Lists each subscription with its id, its feed's id, and whether the feed is pushed, polled, "
        "paused or failing.",
    .examples = "tidings list --failing\n"
                "tidings list --json | jq -r '.subscriptions[].url'",
    .flags = {list_flags},
    .run_remotely = list_all,
};
