/* The command webhook. */
#include "cli/client/filters.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

#define WEBHOOKS "/v1/webhooks"

/* A line break is hard to type in a shell. Any other backslash stays, since Markdown needs it. */
static json_t *as_template(struct remote *remote, const struct given_flag *given)
{
    struct buffer text = {0};
    for (const char *c = given->value; *c; c++) {
        if (c[0] == '\\' && (c[1] == 'n' || c[1] == '\\'))
            buffer_add_char(&text, *++c == 'n' ? '\n' : '\\');
        else
            buffer_add_char(&text, *c);
    }
    json_t *template =
        field_as_text(remote, &(struct given_flag){given->name, .value = buffer_string(&text)});
    buffer_free(&text);
    return template;
}

static json_t *as_body(struct remote *remote, const struct given_flag *given)
{
    json_error_t fault;
    json_t *body = json_loads(given->value, JSON_DECODE_ANY, &fault);
    struct arena *arena = &remote->invocation->arena;
    return body ? body
                : field_misused(remote, given,
                                arena_format(arena, "JSON; in line %d: %s", fault.line, fault.text));
}

static const struct field_flag webhook_fields[] = {
    {"name", "name", .convert = field_as_text},
    {"url", "url", .convert = field_as_text},
    {"format", "format", .convert = field_as_text},
    {"template", "template", .convert = as_template},
    {"body", "body", as_body, .takes_file = true},
    {"escape", "escape", .convert = field_as_text},
    {"every", "every", .convert = field_as_seconds},
    {"header", "headers", field_as_headers, .repeats = true, .takes_file = true},
    {"after", "after", .convert = field_as_text},
    {"pause", "paused", .value = true},
    {"resume", "paused", .value = false},
    {"link", "item_url", .convert = field_as_text},
    {0},
};

static void print_secret(json_t *webhook)
{
    terminal_line(stdout, "Its secret is shown only this once: %s", reply_text(webhook, "secret"));
}

/* Only a new webhook comes with its secret. */
static void print_saved(json_t *webhook)
{
    const char *id = reply_text(webhook, "id");
    bool is_new = *reply_text(webhook, "secret");
    terminal_line(stdout, "%s webhook %s. Try it with: tidings webhook test %s", is_new ? "Added" : "Changed",
                  id, id);
    if (is_new && string_equal(reply_text(webhook, "format"), "tidings"))
        print_secret(webhook);
}

static bool save_webhook(struct remote *remote, const char *method, const char *target, json_t *fields)
{
    if (!records_show(remote, records_send(remote, method, target, fields), print_saved))
        return false;
    filters_warn_of_unknown(remote);
    return true;
}

static bool add_webhook(struct remote *remote)
{
    json_t *fields = fields_from_flags(remote, webhook_fields, filter_fields);
    if (fields)
        json_object_set_new(fields, "url", json_string_nocheck(remote->invocation->operands[1]));
    return save_webhook(remote, "POST", WEBHOOKS, fields);
}

static bool change_webhook(struct remote *remote)
{
    return save_webhook(remote, "PATCH", records_path(remote, WEBHOOKS, ""),
                        fields_from_flags(remote, webhook_fields, filter_fields));
}

static void print_retried(json_t *webhook)
{
    terminal_line(stdout,
                  string_equal(reply_text(webhook, "status.state"), "paused")
                      ? "Webhook %s is paused; change it with --resume."
                      : "Webhook %s sends what waits for it now.",
                  reply_text(webhook, "id"));
}

static bool retry_webhook(struct remote *remote)
{
    const char *target = records_path(remote, WEBHOOKS, "");
    return records_show(remote, records_send(remote, "PATCH", target, json_object()), print_retried);
}

static bool rotate_secret(struct remote *remote)
{
    const char *target = records_path(remote, WEBHOOKS, "/rotate");
    return records_show(remote, records_send(remote, "POST", target, json_object()), print_secret);
}

static void print_preview(json_t *preview)
{
    for (struct bytes lines = bytes_of(reply_text_or(preview, "text", reply_text(preview, "body")));
         lines.size;) {
        struct bytes line = bytes_cut(&lines, '\n');
        terminal_line(stdout, "%.*s", BYTES_FORMAT(line));
    }
}

/* Takes its wording from the flags, and what they leave open from `stored`, which it releases. */
static bool preview_from(struct remote *remote, json_t *stored)
{
    json_t *given = stored ? fields_from_flags(remote, webhook_fields, filter_fields) : NULL, *wording = NULL;
    if (given) {
        json_object_update_new(stored, given);
        wording = reply_pick(stored, "format template body escape");
    }
    json_decref(stored);
    return records_show(remote, records_send(remote, "POST", "/v1/preview", wording), print_preview);
}

static bool preview_flags(struct remote *remote)
{
    return preview_from(remote, json_object());
}

static bool preview_webhook(struct remote *remote)
{
    return preview_from(remote, remote_get(remote, records_path(remote, WEBHOOKS, "")));
}

static void print_troubles(json_t *status, const char *id)
{
    if (*reply_text(status, "last_error"))
        terminal_line(stdout, "       %s", reply_text(status, "last_error"));
    if (*reply_text(status, "next_attempt_at"))
        terminal_line(stdout, "       next try at %s, or now with: tidings webhook retry %s",
                      reply_text(status, "next_attempt_at"), id);
    if (reply_number(status, "skipped"))
        terminal_line(stdout, "       skipped %lld, last \"%s\": %s", reply_number(status, "skipped"),
                      reply_text_or(status, "last_skipped.title", reply_text(status, "last_skipped.key")),
                      reply_text(status, "last_skipped.error"));
}

static void print_webhooks(json_t *webhooks)
{
    printf("%-6s %-10s %-8s %-7s %-40s %s\n", "ID", "FORMAT", "STATE", "LAG", "URL", "NAME");
    for (size_t i = 0; i < json_array_size(webhooks); i++) {
        json_t *webhook = json_array_get(webhooks, i);
        terminal_line(stdout, "%-6s %-10s %-8s %-7lld %-40s %s", reply_text(webhook, "id"),
                      reply_text(webhook, "format"), reply_text(webhook, "status.state"),
                      reply_number(webhook, "status.lag"), reply_text(webhook, "url"),
                      reply_text(webhook, "name"));
        print_troubles(reply_member(webhook, "status"), reply_text(webhook, "id"));
    }
}

static bool list_webhooks(struct remote *remote)
{
    const char *subscriber = invocation_flag(remote->invocation, "subscriber");
    return records_list(remote, remote_query(remote, WEBHOOKS, "subscriber", subscriber), "webhooks",
                        print_webhooks);
}

static void print_webhook(json_t *webhook)
{
    json_t *status = json_incref(reply_member(webhook, "status"));
    json_object_del(webhook, "status");
    records_print_fields(webhook);
    putchar('\n');
    records_print_fields(status);
    json_decref(status);
}

static bool show_webhook(struct remote *remote)
{
    return records_show(remote, remote_get(remote, records_path(remote, WEBHOOKS, "")), print_webhook);
}

static bool remove_webhook(struct remote *remote)
{
    return records_remove(remote, records_path(remote, WEBHOOKS, ""), "removed", "Removed webhook");
}

static bool test_webhook(struct remote *remote)
{
    json_t *answer = records_send(remote, "POST", records_path(remote, WEBHOOKS, "/test"), json_object());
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
        {"show", 1, show_webhook},
        {"change", 1, change_webhook},
        {"preview", 0, preview_flags},
        {"preview", 1, preview_webhook},
        {"retry", 1, retry_webhook},
        {"rotate", 1, rotate_secret},
        {"remove", 1, remove_webhook},
        {"test", 1, test_webhook},
        {0},
    };
    if (!remote->invocation->operand_count)
        return list_webhooks(remote);
    return records_run_action(remote, actions,
                              "webhook takes add and a URL, list, preview, or an id after show, change, "
                              "preview, test, retry, rotate or remove");
}

static const struct flag webhook_flags[] = {
    {"name", "NAME",
     "Adding under a name that exists replaces that webhook's settings, and keeps its place."},
    {"format", "NAME",
     "slack, discord, ntfy, matrix, telegram, teams, mattermost or custom. Default: tidings, signed JSON "
     "for a program."},
    {"template", "TEXT",
     "A chat's text for one item, with placeholders such as {title}, {url}, {feed_title} and {summary:200}. "
     "\\n is a line break, and \\\\ a backslash."},
    {"body", "JSON|@FILE", "A whole message for one item, whose strings may hold placeholders."},
    {"escape", "markdown|html|none", "How the service behind --format custom reads text."},
    {"every", "DURATION", "Gather items, and send a digest this often, as in 30m, 6h or 1d."},
    {"header", "'NAME: VALUE'|@FILE",
     "Send this header, or those in the file, with each request. May be repeated."},
    {"after", "CURSOR", "Start after this cursor. 0 is the start of the log. Default: its end."},
    {"url", "URL", "With change, the new address. Headers are dropped if it has another origin."},
    {"pause", NULL, "Send nothing, and keep its place."},
    {"resume", NULL, "End a pause."},
    CLEAR_FLAG,
    BACKFILL_FLAG,
    FEED_EVENTS_FLAG,
    {"minor", NULL, "With --updates, send minor edits to a chat too."},
    {0},
};

const struct subcommand webhook_command = {
    .name = "webhook",
    .operands = "[add URL | list | preview [ID] | show|change|test|retry|rotate|remove ID]",
    .most_operands = 2,
    .summary = "Send new items to a chat or a program",
    .description =
        "Manages webhooks. add takes the filters and the other flags, and change sets only what its flags "
        "name. "
        "preview prints the message for a made-up item, and sends nothing. test sends one now, and "
        "fails unless the endpoint takes it. retry ends the wait of a webhook that is failing or gone, and "
        "rotate "
        "gives it a new secret. Without an action, it lists.",
    .examples = "tidings webhook add https://hooks.slack.com/services/T0/B0/XXXX --format slack --tag news\n"
                "tidings webhook add https://ntfy.sh/my-topic --format ntfy --search comet --every 1d\n"
                "tidings webhook preview 1 --template '{title}\\n{url}'\n"
                "tidings webhook change 1 --max-age 2d --clear tag\n"
                "tidings webhook test 1",
    .flags = {webhook_flags, filter_flags},
    .run_remotely = manage_webhooks,
};
