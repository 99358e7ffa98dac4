#include "base/json.h"
#include "base/memory.h"
#include "cli/client/remote.h"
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
    json_t *tokens = json_array(), *whole = json_pack("{s:o}", "tokens", tokens);
    bool done = remote_collect(remote, "/v1/tokens", "tokens", tokens);
    if (done && remote->json)
        reply_print(whole);
    else if (done)
        print_tokens(tokens);
    json_decref(whole);
    return done;
}

static bool revoke_token(struct remote *remote)
{
    const char *id = remote->invocation->operands[1];
    json_t *reply =
        remote_call(remote, &(struct remote_request){.method = "DELETE",
                                                     .target = remote_record(remote, "/v1/tokens", id)});
    if (!reply)
        return false;
    json_decref(reply);
    json_t *outcome = json_pack("{s:s*}", "revoked", id);
    if (remote->json)
        reply_print(outcome);
    else
        terminal_line(stdout, "Revoked token %s.", id);
    json_decref(outcome);
    return true;
}

static const struct {
    const char *name;
    size_t operand_count;
    bool (*run)(struct remote *remote);
} actions[] = {
    {"create", 0, create_token},
    {"list", 0, list_tokens},
    {"revoke", 1, revoke_token},
};

static bool manage_tokens(struct remote *remote)
{
    const struct invocation *invocation = remote->invocation;
    if (!invocation->operand_count)
        return invocation_flag(invocation, "scope") ? create_token(remote) : list_tokens(remote);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (string_equal(invocation->operands[0], actions[i].name) &&
            invocation->operand_count == 1 + actions[i].operand_count)
            return actions[i].run(remote);
    return remote_misused(remote, "token takes create, list, or revoke and an id");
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
        "keeps only its hash. Without an action, --scope means create, and otherwise it lists.",
    .examples = "tidings token create --scope write --subscriber ada\n"
                "tidings token list\n"
                "tidings token revoke 3",
    .flags = {token_flags},
    .run_remotely = manage_tokens,
};
