#include "cli/client/records.h"

#include "cli/client/reply.h"
#include "cli/common/terminal.h"

bool records_run_action(struct remote *remote, const struct action *actions, const char *usage)
{
    const struct invocation *invocation = remote->invocation;
    for (const struct action *action = actions; action->name; action++)
        if (invocation->operand_count == 1 + action->operand_count &&
            string_equal(invocation->operands[0], action->name))
            return action->run(remote);
    return remote_misused(remote, usage);
}

const char *records_path(struct remote *remote, const char *collection, const char *rest)
{
    struct invocation *invocation = remote->invocation;
    return arena_format(&invocation->arena, "%s%s",
                        remote_record(remote, collection, invocation->operands[1]), rest);
}

json_t *records_send(struct remote *remote, const char *method, const char *target, json_t *body)
{
    json_t *reply = body ? remote_call_with(remote, method, target, body) : NULL;
    json_decref(body);
    return reply;
}

bool records_show(struct remote *remote, json_t *record, void (*print)(json_t *record))
{
    if (!record)
        return false;
    if (remote->json)
        reply_print(record);
    else
        print(record);
    json_decref(record);
    return true;
}

/* Text with a line break is shown as JSON, as is anything but text. */
static void print_field(const char *name, json_t *value)
{
    const char *text = json_string_value(value);
    struct buffer json = {0};
    reply_write(&json, value);
    if (!json_is_null(value))
        terminal_line(stdout, "%-18s %s", name, text && !strchr(text, '\n') ? text : buffer_string(&json));
    buffer_free(&json);
}

void records_print_fields(json_t *record)
{
    for (void *each = json_object_iter(record); each; each = json_object_iter_next(record, each))
        print_field(json_object_iter_key(each), json_object_iter_value(each));
}

bool records_list(struct remote *remote, const char *target, const char *name, void (*print)(json_t *records))
{
    json_t *records = json_array(), *whole = json_pack("{s:o}", name, records);
    bool done = remote_collect(remote, target, name, records);
    if (done && remote->json)
        reply_print(whole);
    else if (done)
        print(records);
    json_decref(whole);
    return done;
}

bool records_remove(struct remote *remote, const char *target, const char *member, const char *said)
{
    const char *id = remote->invocation->operands[1];
    json_t *reply = remote_call(remote, &(struct remote_request){.method = "DELETE", .target = target});
    if (!reply)
        return false;
    json_decref(reply);
    json_t *outcome = json_pack("{s:s*}", member, id);
    if (remote->json)
        reply_print(outcome);
    else
        terminal_line(stdout, "%s %s.", said, id);
    json_decref(outcome);
    return true;
}
