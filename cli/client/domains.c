/* The command domain. */
#include "base/url/url.h"
#include "cli/client/field_flags.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

#define DOMAINS "/v1/domains"

static const struct field_flag rule_fields[] = {
    {"block", "blocked", .value = true},
    {"unblock", "blocked", .value = false},
    {"user-agent", "user_agent", .convert = field_as_text},
    {"browser-retry", "browser_retry", .value = true},
    {"connections", "connections", .convert = field_as_number},
    {"rate", "rate", .convert = field_as_number},
    {0},
};

static const char *limit_of(struct arena *arena, json_t *rule, const char *name)
{
    json_t *limit = reply_member(rule, name);
    return json_is_number(limit) ? arena_format(arena, "%g", json_number_value(limit)) : "-";
}

static void print_rules(json_t *rules)
{
    struct arena arena = {0};
    printf("%-6s %-8s %-8s %-8s %-6s %-12s %s\n", "FEEDS", "FAILING", "BLOCKED", "AGENT", "RATE",
           "CONNECTIONS", "DOMAIN");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        terminal_line(stdout, "%-6lld %-8lld %-8s %-8s %-6s %-12s %s", reply_number(rule, "feeds"),
                      reply_number(rule, "failing"), *reply_text(rule, "blocked_by") ? "yes" : "no",
                      reply_text(rule, "user_agent"), limit_of(&arena, rule, "rate"),
                      limit_of(&arena, rule, "connections"), reply_text(rule, "domain"));
    }
    arena_free(&arena);
}

static bool list_rules(struct remote *remote)
{
    return records_list(remote, DOMAINS, "domains", print_rules);
}

static bool show_domain(struct remote *remote)
{
    return records_show(remote, remote_get(remote, records_path(remote, DOMAINS, "")), records_print_fields);
}

/* The domain's own rule, which only the list gives for certain, or an empty object. NULL for a failure. */
static json_t *own_rule(struct remote *remote)
{
    struct invocation *invocation = remote->invocation;
    const char *name;
    if (!url_canonical_host(&invocation->arena, bytes_of(invocation->operands[1]), &name, &invocation->error))
        return NULL;
    json_t *rules = json_array(), *own = NULL;
    bool done = remote_collect(remote, DOMAINS, "domains", rules);
    for (size_t i = 0; done && !own && i < json_array_size(rules); i++)
        if (string_equal(reply_text(json_array_get(rules, i), "domain"), name))
            own = json_incref(json_array_get(rules, i));
    json_decref(rules);
    return done && !own ? json_object() : own;
}

/* A PUT replaces the whole rule. Its condition keeps it from undoing what someone else has just changed. */
static json_t *put_rule(struct remote *remote, json_t *own, json_t *changes)
{
    const char *etag = reply_text(own, "etag");
    json_t *rule = reply_pick(own, "blocked user_agent browser_retry connections rate");
    json_object_update(rule, changes);
    struct buffer body = {0};
    reply_write(&body, rule);
    struct remote_request request = {
        "PUT", records_path(remote, DOMAINS, ""), "application/json", buffer_bytes(&body),
        .header =
            *etag ? arena_format(&remote->invocation->arena, "If-Match: %s", etag) : "If-None-Match: *"};
    json_t *reply = remote_call(remote, &request);
    buffer_free(&body);
    json_decref(rule);
    return reply;
}

static bool change_rule(struct remote *remote)
{
    json_t *changes = fields_from_flags(remote, rule_fields, NULL), *own = changes ? own_rule(remote) : NULL;
    json_t *domain = own ? put_rule(remote, own, changes) : NULL;
    json_decref(changes);
    json_decref(own);
    return records_show(remote, domain, records_print_fields);
}

static bool remove_rule(struct remote *remote)
{
    return records_remove(remote, records_path(remote, DOMAINS, ""), "removed", "Removed the rule of");
}

static bool manage_domains(struct remote *remote)
{
    static const struct action actions[] = {
        {"list", 0, list_rules},
        {"show", 1, show_domain},
        {"change", 1, change_rule},
        {"remove", 1, remove_rule},
        {0},
    };
    if (!remote->invocation->operand_count)
        return list_rules(remote);
    return records_run_action(remote, actions, "domain takes list, or show, change or remove and a domain");
}

static const struct flag domain_flags[] = {
    {"block", NULL, "Send no request there."},
    {"unblock", NULL, "End its block."},
    {"user-agent", "default|browser", "The user agent that its feeds are fetched with."},
    {"browser-retry", NULL, "Let the last retry use browser-command."},
    {"connections", "NUMBER", "In place of host-connections."},
    {"rate", "NUMBER", "In place of host-rate. 0 is no limit."},
    CLEAR_FLAG,
    {0},
};

const struct subcommand domain_command = {
    .name = "domain",
    .operands = "[list | show|change|remove DOMAIN]",
    .most_operands = 2,
    .summary = "Block a domain, or limit the requests to it",
    .description =
        "Manages the rules for domains and all below them. change sets only what its flags name, and "
        "makes the rule if the domain has none of its own. show gives the rule that applies, and how "
        "many feeds are there. Without an action, it lists. For admins.",
    .examples = "tidings domain change example.org --rate 0.5 --user-agent browser\n"
                "tidings domain change spam.example --block\n"
                "tidings domain remove spam.example",
    .flags = {domain_flags},
    .run_remotely = manage_domains,
};
