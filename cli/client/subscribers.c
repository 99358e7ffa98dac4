/* The command subscriber. */
#include "cli/client/field_flags.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

#define SUBSCRIBERS "/v1/subscribers"

static const struct field_flag subscriber_fields[] = {
    {"tier", "tier", .convert = field_as_text},
    {"active", "active", .value = true},
    {"inactive", "active", .value = false},
    {"max-subscriptions", "max_subscriptions", .convert = field_as_number},
    {"max-boosts", "max_boosts", .convert = field_as_number},
    {"max-webhooks", "max_webhooks", .convert = field_as_number},
    {0},
};

static void print_subscribers(json_t *subscribers)
{
    printf("%-6s %-7s %-20s %s\n", "TIER", "ACTIVE", "CREATED", "NAME");
    for (size_t i = 0; i < json_array_size(subscribers); i++) {
        json_t *subscriber = json_array_get(subscribers, i);
        terminal_line(stdout, "%-6s %-7s %-20s %s", reply_text(subscriber, "tier"),
                      json_is_true(reply_member(subscriber, "active")) ? "yes" : "no",
                      reply_text(subscriber, "created_at"), reply_text(subscriber, "name"));
    }
}

static bool list_subscribers(struct remote *remote)
{
    const char *words = invocation_flag(remote->invocation, "search");
    return records_list(remote, remote_query(remote, SUBSCRIBERS, "q", words), "subscribers",
                        print_subscribers);
}

static bool show_subscriber(struct remote *remote)
{
    return records_show(remote, remote_get(remote, records_path(remote, SUBSCRIBERS, "")),
                        records_print_fields);
}

static bool change_subscriber(struct remote *remote)
{
    json_t *fields = fields_from_flags(remote, subscriber_fields, NULL);
    json_t *subscriber = records_send(remote, "PUT", records_path(remote, SUBSCRIBERS, ""), fields);
    return records_show(remote, subscriber, records_print_fields);
}

static bool remove_subscriber(struct remote *remote)
{
    const char *query = invocation_flag(remote->invocation, "purge") ? "?purge=true" : "";
    return records_remove(remote, records_path(remote, SUBSCRIBERS, query), "removed",
                          "Removed the subscriptions, the tokens and the record of");
}

static bool manage_subscribers(struct remote *remote)
{
    static const struct action actions[] = {
        {"list", 0, list_subscribers},
        {"show", 1, show_subscriber},
        {"change", 1, change_subscriber},
        {"remove", 1, remove_subscriber},
        {0},
    };
    if (!remote->invocation->operand_count)
        return list_subscribers(remote);
    return records_run_action(remote, actions, "subscriber takes list, or show, change or remove and a name");
}

static const struct flag subscriber_flags[] = {
    {"search", "TEXT", "List only those with this in their name."},
    {"tier", "free|pro|team", "The feeds of a pro or team subscriber are polled at least hourly."},
    {"inactive", NULL, "Stop polling feeds for it."},
    {"active", NULL, "Poll them again."},
    {"max-subscriptions", "NUMBER", "The most subscriptions that it may have."},
    {"max-boosts", "NUMBER", "The most of them that may be boosted."},
    {"max-webhooks", "NUMBER", "The most webhooks and outputs that it may have."},
    CLEAR_FLAG,
    {"purge", NULL, "With remove, also erase all that was only its own."},
    {0},
};

const struct subcommand subscriber_command = {
    .name = "subscriber",
    .operands = "[list | show|change|remove NAME]",
    .most_operands = 2,
    .summary = "Set a subscriber's tier and limits, or remove it",
    .description =
        "Manages subscribers. change sets only what its flags name, and makes the subscriber if there is "
        "none. remove also ends its subscriptions and revokes its tokens, with their webhooks and outputs. "
        "Without an action, it lists. For admins.",
    .examples = "tidings subscriber change ada --tier pro --max-subscriptions 500\n"
                "tidings subscriber remove ada --purge",
    .flags = {subscriber_flags},
    .run_remotely = manage_subscribers,
};
