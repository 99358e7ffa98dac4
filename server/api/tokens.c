/* /v1/tokens. A token is shown once, when it is made; only its hash reaches the store. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "server/api/common.h"

#define TOKEN_PREFIX "tdg_" /* lets secret scanners recognise one */

enum {
    TOKEN_RANDOM_BYTES = 32,
};

/* Leaves the object open. */
static void open_token(struct buffer *out, const struct token *token)
{
    json_open_object(out, NULL);
    json_put_id(out, "id", token->id);
    json_put_string(out, "scope", scope_names[token->scope]);
    json_put_optional(out, "subscriber", token->subscriber);
    json_put_optional(out, "name", token->name);
    json_put_time(out, "created_at", token->created_at);
}

static const char *make_secret(struct arena *arena)
{
    char random[TOKEN_RANDOM_BYTES];
    crypto_random(random, sizeof random);
    struct buffer text = {0};
    buffer_add_string(&text, TOKEN_PREFIX);
    crypto_add_base64url(&text, (struct bytes){random, sizeof random});
    const char *secret = arena_string(arena, buffer_bytes(&text));
    buffer_free(&text);
    return secret;
}

static void show_new_token(struct request *request)
{
    const char *secret = request->state;
    struct digest hash = crypto_sha256(bytes_of(secret));
    struct txn *txn = store_read(request->app->store);
    struct token token;
    if (tokens_find(txn, &hash, &token)) {
        open_token(&request->out, &token);
        json_put_string(&request->out, "token", secret);
        json_close_object(&request->out);
    } else {
        request_fail(request, ERROR_CONFLICT, "the token was revoked as soon as it was made");
    }
    reply_from(request, txn, *request->parameter ? 200 : 201);
}

static void on_created(void *context, const struct outcome *outcome)
{
    continue_if_applied(context, outcome, show_new_token);
}

static void submit_with_new_secret(struct request *request, struct token_command *command)
{
    if (request_refused(request))
        return;
    request->state = (void *)make_secret(&request->arena);
    command->token.hash = crypto_sha256(bytes_of(request->state));
    REQUEST_SUBMIT(request, token, command, on_created, request);
}

void api_create_token(struct request *request)
{
    struct token_command command = {0};
    struct token *token = &command.token;
    body_read(request, "scope subscriber name");
    if (!field_value(request, "scope"))
        request_fail(request, ERROR_INVALID, "\"scope\" is missing: it is read, write, admin or metrics");
    token->scope =
        SCOPE_READ + field_choice(request, "scope", scope_names + SCOPE_READ, SCOPES - SCOPE_READ, 0);
    token->subscriber = check_subscriber_name(request, field_text(request, "subscriber", MAX_NAME));
    request->subscriber = token->subscriber;
    if (token->subscriber && token->scope == SCOPE_METRICS)
        request_fail(request, ERROR_INVALID,
                     "the metrics concern everyone, so their token can have no \"subscriber\"");
    token->name = field_text(request, "name", MAX_NAME);
    submit_with_new_secret(request, &command);
}

void api_rotate_token(struct request *request)
{
    struct token_command command = {.token.id = parameter_id(request)};
    body_read(request, "");
    if (!command.token.id)
        request_fail(request, ERROR_NOT_FOUND, "there is no such token");
    submit_with_new_secret(request, &command);
}

void api_list_tokens(struct request *request)
{
    struct list_page page = page_open(request, "tokens");
    struct txn *txn = store_read(request->app->store);
    struct token token = {.id = page.after};
    while (tokens_next(txn, token.id, &token) && page_admits(&page, token.id)) {
        open_token(&request->out, &token);
        json_close_object(&request->out);
    }
    page_close(&page);
    reply_from(request, txn, 200);
}

void api_remove_token(struct request *request)
{
    struct token_command command = {.token.id = parameter_id(request), .remove = true};
    REQUEST_SUBMIT(request, token, &command, answer_no_content, request);
}

void api_get_own_token(struct request *request)
{
    struct txn *txn = store_read(request->app->store);
    struct token token = {.scope = request->access.scope, .subscriber = request->access.subscriber};
    if (request->access.token && !tokens_get(txn, request->access.token, &token))
        request_fail(request, ERROR_UNAUTHORIZED, "this token has been revoked");
    open_token(&request->out, &token);
    json_close_object(&request->out);
    reply_from(request, txn, 200);
}
