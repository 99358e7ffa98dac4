#include "base/json.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static bool create_token(struct remote *remote)
{
    const char *scope = invocation_flag(remote->invocation, "scope");
    const char *subscriber = invocation_flag(remote->invocation, "subscriber");
    const char *name = invocation_flag(remote->invocation, "name");
    struct buffer body = {0};
    json_open_object(&body, NULL);
    json_put_string(&body, "scope", scope ? scope : "read");
    if (subscriber)
        json_put_string(&body, "subscriber", subscriber);
    if (name)
        json_put_string(&body, "name", name);
    json_close_object(&body);
    json_t *token = remote_call(remote, &(struct remote_request){.method = "POST",
                                                                 .target = "/v1/tokens",
                                                                 .content_type = "application/json",
                                                                 .body = buffer_bytes(&body)});
    buffer_free(&body);
    if (!token)
        return false;
    if (remote->json) {
        reply_print(token);
    } else {
        terminal_line(stderr, "Created token %s with the scope %s. It is shown only this once.",
                      reply_text(token, "id"), reply_text(token, "scope"));
        terminal_line(stdout, "%s", reply_text(token, "token"));
    }
    json_decref(token);
    return true;
}

static void print_tokens(json_t *tokens)
{
    printf("%-6s %-6s %-20s %-12s %s\n", "ID", "SCOPE", "CREATED", "SUBSCRIBER", "NAME");
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        json_t *token = json_array_get(tokens, i);
        terminal_line(stdout, "%-6s %-6s %-20s %-12s %s", reply_text(token, "id"), reply_text(token, "scope"),
                      reply_text(token, "created_at"), reply_text_or(token, "subscriber", "(all)"),
                      reply_text(token, "name"));
    }
}

static bool list_tokens(struct remote *remote)
{
    return records_list(remote, "tokens", print_tokens);
}

/* Adds to `outcome` the list called `name`, with the records that the token made. */
static bool list_made_by(struct remote *remote, const char *token, const char *name, json_t *outcome)
{
    json_t *all = json_array(), *made = json_array();
    bool done = remote_collect(remote, arena_format(&remote->invocation->arena, "/v1/%s", name), name, all);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (string_equal(reply_text(json_array_get(all, i), "token_id"), token))
            json_array_append(made, json_array_get(all, i));
    json_object_set_new(outcome, name, made);
    json_decref(all);
    return done;
}

static void print_removed(const char *kind, json_t *records, const char *label)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        terminal_line(stdout, "Removed its %s %s: %s", kind, reply_text(json_array_get(records, i), "id"),
                      reply_text(json_array_get(records, i), label));
}

static bool revoke_token(struct remote *remote)
{
    const char *id = remote->invocation->operands[1];
    struct remote_request request = {.method = "DELETE", .target = remote_record(remote, "/v1/tokens", id)};
    json_t *outcome = json_pack("{s:s*}", "revoked", id), *reply = NULL;
    if (list_made_by(remote, id, "webhooks", outcome) && list_made_by(remote, id, "outputs", outcome))
        reply = remote_call(remote, &request);
    bool done = reply != NULL;
    if (done && remote->json) {
        reply_print(outcome);
    } else if (done) {
        terminal_line(stdout, "Revoked token %s.", id);
        print_removed("webhook", reply_member(outcome, "webhooks"), "url");
        print_removed("output", reply_member(outcome, "outputs"), "title");
    }
    json_decref(reply);
    json_decref(outcome);
    return done;
}

static bool manage_tokens(struct remote *remote)
{
    static const struct action actions[] = {
        {"create", 0, create_token}, {"list", 0, list_tokens}, {"revoke", 1, revoke_token}, {0}};
    if (!remote->invocation->operand_count)
        return invocation_flag(remote->invocation, "scope") ? create_token(remote) : list_tokens(remote);
    return records_run_action(remote, actions, "token takes create, list, or revoke and an id");
}

static const struct flag token_flags[] = {
    {"scope", "read|write|admin", "What the new token may do. Default: read."},
    {"subscriber", "NAME", "Bind the new token to this subscriber's feeds."},
    {"name", "TEXT", "What the new token is for, to tell it apart in the list."},
    {0},
};

const struct command token_command = {
    .name = "token",
    .operands = "[create | list | revoke ID]",
    .most_operands = 2,
    .summary = "Create, list and revoke tokens",
    .description =
        "Manages the API's tokens. A new token is printed alone on stdout, and never again: the store "
        "keeps only its hash. Revoking one also removes the webhooks and outputs that it made, and names "
        "them. Without an action, --scope means create, and otherwise it lists.",
    .examples = "tidings token create --scope write --subscriber ada\n"
                "tidings token list\n"
                "tidings token revoke 3",
    .flags = {token_flags},
    .run_remotely = manage_tokens,
};
