#include "base/memory.h"
#include "cli/client/reply.h"
#include "cli/client/resolve.h"
#include "cli/common/terminal.h"

static const struct {
    const char *label, *path;
} facts[] = {
    {"last new item", "last_new_at"},
    {"last poll", "poll.last_at"},
    {"next poll", "poll.next_at"},
    {"poll reason", "poll.reason"},
    {"failing since", "poll.failing_since"},
    {"poll error", "poll.last_error"},
    {"push", "push.state"},
    {"hub", "push.hub"},
    {"lease ends", "push.expires_at"},
    {"last push", "push.last_push_at"},
    {"push error", "push.last_error"},
    {"archive", "archive.state"},
    {"archive error", "archive.last_error"},
    {"merged into", "merged_into"},
};

static void print_explanation(json_t *feed)
{
    const char *title = reply_text(feed, "title");
    terminal_line(stdout, "Feed %s: %s%s<%s>", reply_text(feed, "id"), title, *title ? " " : "",
                  reply_text(feed, "url"));
    putchar('\n');
    terminal_paragraph(reply_text(feed, "why"), 0);
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (*reply_text(feed, facts[i].path))
            terminal_line(stdout, "  %-14s %s", facts[i].label, reply_text(feed, facts[i].path));
}

static bool explain(struct remote *remote)
{
    json_t *feed = resolve_feed(remote, remote->invocation->operands[0]);
    if (!feed)
        return false;
    if (remote->json)
        reply_print(feed);
    else
        print_explanation(feed);
    json_decref(feed);
    return true;
}

const struct subcommand why_command = {
    .name = "why",
    .operands = "URL|FEED",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Explain how a feed is followed, and why it is quiet",
    .description =
        "Says how a feed is being followed, when it is next polled and for what reason, what last "
        "went wrong, and what to do about it. A number is a feed's id, from the FEED column of list.",
    .examples = "tidings why https://example.org/feed.xml\n"
                "tidings why 7",
    .run_remotely = explain,
};
