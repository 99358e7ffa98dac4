/* The command webhook. */
#include "base/clock.h"
#include "base/memory.h"
#include "cli/client/filters.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static bool add_headers(struct remote *remote, json_t *body)
{
    struct invocation *invocation = remote->invocation;
    json_t *headers = json_object();
    json_object_set_new(body, "headers", headers);
    for (size_t i = 0; i < invocation->flag_count; i++) {
        if (!string_equal(invocation->flags[i].name, "header"))
            continue;
        struct bytes value = bytes_of(invocation->flags[i].value);
        const char *name = arena_string(&invocation->arena, bytes_cut(&value, ':'));
        value = bytes_trim(value);
        if (!value.size || json_object_set_new(headers, name, json_stringn(value.data, value.size)) != 0)
            return remote_misused(remote,
                                  "--header takes a name and a value, as in 'Authorization: Bearer TOKEN'");
    }
    return true;
}

static bool add_options(struct remote *remote, json_t *body)
{
    static const char *const texts[] = {"format", "template", "after"};
    const struct invocation *invocation = remote->invocation;
    json_object_set_new(body, "url", json_string_nocheck(invocation->operands[1]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(body, texts[i], json_string_nocheck(invocation_flag(invocation, texts[i])));
    const char *every = invocation_flag(invocation, "every");
    int64_t duration = 0;
    if (every && !duration_from_flag(every, &duration))
        return remote_misused(remote, "--every takes a length of time, such as 30m, 6h or 1d");
    if (every)
        json_object_set_new(body, "every", json_integer(duration / SECOND));
    return add_headers(remote, body);
}

static bool add_webhook(struct remote *remote)
{
    json_t *body = filters_as_json(remote);
    if (!body || !add_options(remote, body)) {
        json_decref(body);
        return false;
    }
    json_t *webhook = records_post(remote, "/v1/webhooks", body);
    if (!webhook)
        return false;
    const char *id = reply_text(webhook, "id");
    if (remote->json) {
        reply_print(webhook);
    } else {
        terminal_line(stdout, "Added webhook %s. Try it with: tidings webhook test %s", id, id);
        if (string_equal(reply_text(webhook, "format"), "tidings"))
            terminal_line(stdout, "Its secret is shown only this once: %s", reply_text(webhook, "secret"));
    }
    json_decref(webhook);
    return true;
}

static void print_webhooks(json_t *webhooks)
{
    printf("%-6s %-9s %-8s %-7s %s\n", "ID", "FORMAT", "STATE", "LAG", "URL");
    for (size_t i = 0; i < json_array_size(webhooks); i++) {
        json_t *webhook = json_array_get(webhooks, i);
        terminal_line(stdout, "%-6s %-9s %-8s %-7lld %s", reply_text(webhook, "id"),
                      reply_text(webhook, "format"), reply_text(webhook, "status.state"),
                      reply_number(webhook, "status.lag"), reply_text(webhook, "url"));
        if (*reply_text(webhook, "status.last_error"))
            terminal_line(stdout, "       %s", reply_text(webhook, "status.last_error"));
    }
}

static bool list_webhooks(struct remote *remote)
{
    return records_list(remote, "webhooks", print_webhooks);
}

static bool remove_webhook(struct remote *remote)
{
    return records_remove(remote, "/v1/webhooks", "removed", "Removed webhook");
}

static bool test_webhook(struct remote *remote)
{
    const char *webhook = remote_record(remote, "/v1/webhooks", remote->invocation->operands[1]);
    json_t *answer =
        records_post(remote, arena_format(&remote->invocation->arena, "%s/test", webhook), json_object());
    if (!answer)
        return false;
    long long status = reply_number(answer, "status");
    const char *body = reply_text(answer, "body");
    if (remote->json)
        reply_print(answer);
    else if (status / 100 == 2)
        terminal_line(stdout, "The endpoint took the test, with %lld.", status);
    if (!status)
        remote_fail(remote, "%s", reply_text(answer, "error"));
    else if (status / 100 != 2)
        remote_fail(remote, "the endpoint answered %lld%s%s", status, *body ? ": " : "", body);
    json_decref(answer);
    return status / 100 == 2;
}

static bool manage_webhooks(struct remote *remote)
{
    static const struct action actions[] = {
        {"add", 1, add_webhook},
        {"list", 0, list_webhooks},
        {"remove", 1, remove_webhook},
        {"test", 1, test_webhook},
        {0},
    };
    if (!remote->invocation->operand_count)
        return list_webhooks(remote);
    return records_run_action(remote, actions,
                              "webhook takes add and a URL, list, or remove or test and an id");
}

static const struct flag webhook_flags[] = {
    {"format", "NAME",
     "slack, discord, ntfy, matrix, telegram, teams or mattermost. Default: tidings, signed JSON for a "
     "program."},
    {"template", "TEXT",
     "A chat's text for one item, with {title}, {url}, {feed_title}, {author} and {summary}."},
    {"every", "DURATION", "Gather items, and send a digest this often, as in 30m, 6h or 1d."},
    {"header", "'NAME: VALUE'", "Send this header with each request. May be repeated."},
    {"after", "CURSOR", "Start after this cursor. 0 is the start of the log. Default: its end."},
    BACKFILL_FLAG,
    {"minor", NULL, "With --updates, send minor edits to a chat too."},
    {0},
};

const struct command webhook_command = {
    .name = "webhook",
    .operands = "[add URL | list | remove ID | test ID]",
    .most_operands = 2,
    .summary = "Send new items to a chat or a program",
    .description =
        "Manages webhooks. add takes the filters and the other flags. test sends a made-up item now, and "
        "fails unless the endpoint takes it. Without an action, it lists.",
    .examples = "tidings webhook add https://hooks.slack.com/services/T0/B0/XXXX --format slack --tag news\n"
                "tidings webhook add https://ntfy.sh/my-topic --format ntfy --search comet --every 1d\n"
                "tidings webhook test 1",
    .flags = {webhook_flags, filter_flags},
    .run_remotely = manage_webhooks,
};
