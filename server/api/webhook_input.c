#include "server/api/webhook_input.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "delivery/format.h"
#include "server/api/common.h"
#include "server/api/credentials.h"

#include <jansson.h>
#include <stdlib.h>

enum {
    MAX_EVERY_S = 31 * 24 * 3600,
    REAL_DIGITS = 15, /* with more, 0.1 would become 0.10000000000000001 */
};

const struct filter_form webhook_filter_form = {.skip_backfill = true, .url_as = "item_url"};

static const struct {
    const char *name;
    enum webhook_part part;
} fields[] = {
    {"url", WEBHOOK_URL},           {"headers", WEBHOOK_HEADERS}, {"format", WEBHOOK_FORMAT},
    {"template", WEBHOOK_TEMPLATE}, {"every", WEBHOOK_EVERY},     {"paused", WEBHOOK_PAUSED},
    {"body", WEBHOOK_BODY},         {"escape", WEBHOOK_ESCAPE},   {"name", WEBHOOK_NAME},
};

static void read_url(struct request *request, struct webhook_target *target)
{
    const char *text = field_text(request, "url", URL_MAX_SIZE);
    struct url_address address;
    struct error error;
    target->trusted = request_is_admin(request);
    if (!text) {
        request_fail(request, ERROR_INVALID, "`url` is required");
    } else if (bytes_end_with(bytes_of(text), BYTES(HIDDEN_PATH))) {
        request_fail(request, ERROR_INVALID,
                     "`url` lacks its secret part; give the whole address, or leave `url` out to keep it");
    } else if (!url_canonical(&request->arena, bytes_of(text), &address, &error)) {
        /* The error would quote it, and it may be a secret. */
        request_fail(request, error.code,
                     "`url` must be an http or https address with a valid host and port");
    } else if (!target->trusted && !net_may_reach(request->app->net, address.url, &error)) {
        request_fail(request, error.code, "url: %s", error.detail);
    } else {
        target->url = address.url;
        target->username = address.username;
        target->password = address.password;
    }
}

static void read_headers(struct request *request, struct webhook_target *target)
{
    target->headers =
        credentials_read_headers(request, field_value(request, "headers"), "headers", &target->header_count);
    for (size_t i = 0; i < target->header_count; i++)
        if (bytes_start_with_any_case(bytes_of(target->headers[i]), BYTES("webhook-")))
            request_fail(request, ERROR_INVALID,
                         "\"headers\" cannot set webhook-*, which carry a delivery's id and signature");
}

static const char *read_json(struct request *request, const char *name)
{
    json_t *value = field_value(request, name);
    if (!value)
        return NULL;
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS));
    const char *json = arena_string(&request->arena, bytes_of(dumped));
    free(dumped);
    return json;
}

static void read_wording(struct request *request, struct webhook_target *given)
{
    const char **names = NULL;
    unsigned count = 0;
    for (; formats[count].name; count++) {
        names = arena_extend(&request->arena, names, count, sizeof *names);
        names[count] = formats[count].name;
    }
    unsigned format = field_choice(request, "format", names, count, 0);
    given->format = format ? formats[format].name : "";
    given->template = field_text(request, "template", MAX_TEMPLATE);
    given->body = read_json(request, "body");
    if (field_value(request, "escape"))
        given->escape =
            CUSTOM_MARKDOWN + field_choice(request, "escape", custom_escape_names + CUSTOM_MARKDOWN,
                                           CUSTOM_ESCAPES - CUSTOM_MARKDOWN, 0);
}

/* Checks what is given together with the stored parts that stay. Returns the format that the webhook will
 * have. */
static const struct format *check_target(struct request *request, struct webhook changed,
                                         struct webhook_command *command)
{
    struct webhook_target *given = &command->target;
    struct error *error = &request->error;
    if (error->code)
        return formats;
    webhook_target_change(&changed.target, given, command->parts);
    const struct format *format = format_of(&changed);
    given->secret_url = format->chat.size != 0;
    if (!string_is_empty(given->template) && !format->chat.size)
        request_fail(request, ERROR_INVALID, "`template` is for chats; set `format` too");
    else if (given->escape && !format->needs_body)
        request_fail(request, ERROR_INVALID, "`escape` is for the format custom; the others know their own");
    else if (format_check_url(format, changed.target.url, error) &&
             format_check_body(&request->arena, &changed.target, error) && given->template)
        chat_template_check(given->template, "template", &(size_t){0}, error);
    return format;
}

static void read_position(struct request *request, struct txn *txn, struct webhook_command *command)
{
    const char *after = field_text(request, "after", MAX_NAME);
    struct error error;
    if (!after)
        return;
    command->parts |= WEBHOOK_POSITION;
    if (!event_log_read_cursor(txn, bytes_of(after), &command->position, &error) ||
        (!event_log_cursor_is_from_oldest(bytes_of(after)) &&
         !event_log_can_follow(txn, command->position, command->filter.feed_events, &error)))
        request_fail(request, error.code, "after: %s", error.detail);
}

void webhook_input_read(struct request *request, struct txn *txn, const struct webhook *current,
                        struct webhook_command *command)
{
    body_read(request, filters_names(request, &webhook_filter_form,
                                     "name url after format template body escape headers every paused"));
    command->parts = command->id ? 0 : WEBHOOK_URL;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (field_given(request, fields[i].name))
            command->parts |= fields[i].part;
    if (command->parts & WEBHOOK_URL)
        read_url(request, &command->target);
    read_headers(request, &command->target);
    read_wording(request, &command->target);
    command->target.name = field_name(request);
    command->target.every = (int64_t)field_number(request, "every", 1, MAX_EVERY_S, 0) * SECOND;
    command->target.paused = field_bool(request, "paused", false);
    const struct format *format = check_target(request, *current, command);
    struct filter_form form = webhook_filter_form;
    form.skip_minor = format->chat.size != 0;
    command->filter_rows = filters_from_body(request, txn, &form, &command->filter);
    /* A script that is run again keeps its webhook's place, even if its cursor has been pruned since. */
    if (command->id || !webhooks_find_named(txn, command->token, command->target.name, &(struct webhook){0}))
        read_position(request, txn, command);
}

void webhook_input_read_wording(struct request *request, struct webhook_target *target)
{
    struct webhook_command command = {.parts = UINT64_MAX};
    body_read(request, "format template body escape");
    read_wording(request, &command.target);
    const char *example = format_find(command.target.format)->url_example;
    command.target.url = example ? example : "https://example.com/";
    check_target(request, (struct webhook){0}, &command);
    *target = command.target;
    /* The formats expect a stored target, whose strings are never NULL. */
    target->template = target->template ? target->template : "";
    target->body = target->body ? target->body : "";
}
