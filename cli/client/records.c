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

json_t *records_post(struct remote *remote, const char *target, json_t *body)
{
    json_t *reply = remote_call_with(remote, "POST", target, body);
    json_decref(body);
    return reply;
}

bool records_list(struct remote *remote, const char *name, void (*print)(json_t *records))
{
    json_t *records = json_array(), *whole = json_pack("{s:o}", name, records);
    bool done =
        remote_collect(remote, arena_format(&remote->invocation->arena, "/v1/%s", name), name, records);
    if (done && remote->json)
        reply_print(whole);
    else if (done)
        print(records);
    json_decref(whole);
    return done;
}

bool records_remove(struct remote *remote, const char *collection, const char *member, const char *said)
{
    const char *id = remote->invocation->operands[1];
    json_t *reply =
        remote_call(remote, &(struct remote_request){.method = "DELETE",
                                                     .target = remote_record(remote, collection, id)});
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
