#include "cli/client/filters.h"
#include "cli/client/records.h"
#include "cli/client/reply.h"
#include "cli/common/terminal.h"

static void print_created(json_t *token)
{
    terminal_line(stderr, "Created token %s with the scope %s. It is shown only this once.",
                  reply_text(token, "id"), reply_text(token, "scope"));
    terminal_line(stdout, "%s", reply_text(token, "token"));
}

static bool create_token(struct remote *remote)
{
    static const struct field_flag fields[] = {
        {"scope", "scope", .convert = field_as_text},
        {"subscriber", "subscriber", .convert = field_as_text},
        {"name", "name", .convert = field_as_text},
        {0},
    };
    json_t *body = fields_from_flags(remote, fields, NULL);
    if (body && !json_object_get(body, "scope"))
        json_object_set_new(body, "scope", json_string("read"));
    if (!records_show(remote, records_send(remote, "POST", "/v1/tokens", body), print_created))
        return false;
    filters_warn_of_unknown(remote);
    return true;
}

static void print_rotated(json_t *token)
{
    terminal_line(stderr, "Replaced token %s. The new one is shown only this once.", reply_text(token, "id"));
    terminal_line(stdout, "%s", reply_text(token, "token"));
}

static bool rotate_token(struct remote *remote)
{
    const char *target = records_path(remote, "/v1/tokens", "/rotate");
    return records_show(remote, records_send(remote, "POST", target, json_object()), print_rotated);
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
    return records_list(remote, "/v1/tokens", "tokens", print_tokens);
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
        {"create", 0, create_token},
        {"list", 0, list_tokens},
        {"rotate", 1, rotate_token},
        {"revoke", 1, revoke_token},
        {0},
    };
    if (!remote->invocation->operand_count)
        return invocation_flag(remote->invocation, "scope") ? create_token(remote) : list_tokens(remote);
    return records_run_action(remote, actions, "token takes create, list, or rotate or revoke and an id");
}

static const struct flag token_flags[] = {
    {"scope", "read|write|admin|metrics",
     "What the new token may do; metrics allows only GET /metrics. Default: read."},
    {"subscriber", "NAME", "Bind the new token to this subscriber's feeds."},
    {"name", "TEXT", "What the new token is for, to tell it apart in the list."},
    {0},
};

const struct subcommand token_command = {
    .name = "token",
    .operands = "[create | list | rotate ID | revoke ID]",
    .most_operands = 2,
    .summary = "Create, list and revoke tokens",
    .description =
        "Manages the API's tokens. A new token is printed alone on stdout, and never again: the store "
        "keeps only its hash. Revoking one also removes the webhooks and outputs that it made, and names "
        "them; rotate replaces it and keeps those. Without an action, --scope means create, and otherwise it "
        "lists.",
    .examples = "tidings token create --scope write --subscriber ada\n"
                "tidings token create --scope metrics --name prometheus\n"
                "tidings token list\n"
                "tidings token revoke 3",
    .flags = {token_flags},
    .run_remotely = manage_tokens,
};
