/* /v1/domains */
#include "server/api/handlers.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "server/api/common.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_HOST = 253,
    MAX_CONNECTIONS = 10000,
    MAX_RATE = 1000000,
};

static const char *const agent_names[] = {"default", "browser"};

static const char *etag_of(struct arena *arena, uint64_t version)
{
    return version ? arena_format(arena, "\"%" PRIx64 "\"", version) : NULL;
}

static void write_domain(struct buffer *out, struct txn *txn, const char *name, const struct domain *rule,
                         const struct domain_counts *counts)
{
    struct domain applied = domains_rule(txn, bytes_of(name));
    json_open_object(out, NULL);
    json_put_string(out, "domain", name);
    json_put_optional(out, "rule", rule->name);
    json_put_optional(out, "etag", etag_of(txn_arena(txn), domains_version(txn, name)));
    json_put_optional(out, "blocked_by", applied.blocked ? applied.name : NULL);
    json_put_bool(out, "blocked", rule->blocked);
    json_put_string(out, "user_agent", agent_names[rule->browser_agent]);
    json_put_bool(out, "browser_retry", rule->browser_retry);
    if (rule->connections)
        json_put_number(out, "connections", (int64_t)rule->connections);
    else
        json_put_null(out, "connections");
    if (rule->rate >= 0)
        json_put_real(out, "rate", rule->rate);
    else
        json_put_null(out, "rate");
    json_put_number(out, "feeds", (int64_t)counts->feeds);
    json_put_number(out, "failing", (int64_t)counts->failing);
    json_put_time(out, "held_until", counts->held_until > clock_now() ? counts->held_until : 0);
    json_close_object(out);
}

/* Rules are in the order of their names, so a name is the cursor. */
void api_list_domains(struct request *request)
{
    uint64_t room = argument_number(request, "limit", 1, MAX_PAGE, DEFAULT_PAGE);
    const char *after = bytes_of(argument_text(request, "after", MAX_HOST)).data;
    if (request_refused(request))
        return;

    struct buffer *out = &request->out;
    struct txn *txn = store_read(request->app->store);
    json_open_object(out, NULL);
    json_open_array(out, "domains");
    struct domain rule;
    for (; room && domains_next(txn, after, &rule); room--, after = rule.name) {
        struct domain_counts counts = domains_count(txn, rule.name);
        write_domain(out, txn, rule.name, &rule, &counts);
    }
    json_close_array(out);
    json_put_optional(out, "next", domains_next(txn, after, &rule) ? after : NULL);
    json_close_object(out);
    reply_from(request, txn, 200);
}

static const char *read_name(struct request *request)
{
    const char *name = NULL;
    url_canonical_host(&request->arena, bytes_of(request->parameter), &name, &request->error);
    return name;
}

/* A domain without a rule of its own still has counts, a hold, and perhaps a rule from above. */
void api_get_domain(struct request *request)
{
    const char *name = read_name(request);
    if (request_refused(request))
        return;
    struct txn *txn = store_read(request->app->store);
    struct domain rule = domains_rule(txn, bytes_of(name));
    struct domain_counts counts = domains_count(txn, name);
    if (*rule.name || counts.feeds || counts.held_until > clock_now())
        write_domain(&request->out, txn, name, &rule, &counts);
    else
        request_fail(request, ERROR_NOT_FOUND, "%s has no rule and no feeds", name);
    reply_from(request, txn, 200);
}

/* A PUT replaces the whole rule, so one that is based on an old reading could lift a block unawares. */
static void read_condition(struct request *request, struct domain_command *command)
{
    const char *match = request_header(request, "If-Match");
    const char *none_match = request_header(request, "If-None-Match");
    command->conditional = match || none_match;
    command->version = match && *match ? strtoull(match + 1, NULL, 16) : 0;
    if (match && !(command->version && string_equal(match, etag_of(&request->arena, command->version))))
        request_fail(request, ERROR_INVALID, "If-Match takes the \"etag\" of a rule, with its quotes");
    if (none_match && (match || !string_equal(none_match, "*")))
        request_fail(request, ERROR_INVALID, "If-None-Match takes only *, and does not go with If-Match");
}

static void on_applied(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    const struct domain_command *command = request->state;
    if (outcome->error.code == ERROR_CONFLICT)
        reply_error_as(request, 412, &outcome->error);
    else if (command->remove)
        answer_no_content(request, outcome);
    else
        continue_if_applied(request, outcome, api_get_domain);
}

static void submit(struct request *request, struct domain_command wanted)
{
    struct domain_command *command = request->state = ARENA_NEW(&request->arena, struct domain_command, 1);
    *command = wanted;
    read_condition(request, command);
    if (!request_refused(request))
        REQUEST_SUBMIT(request, domain, command, on_applied, request);
}

void api_put_domain(struct request *request)
{
    struct domain_command command = {.domain.name = read_name(request)};
    struct domain *rule = &command.domain;
    body_read(request, "blocked user_agent browser_retry connections rate");
    rule->blocked = field_bool(request, "blocked", false);
    rule->browser_agent = field_choice(request, "user_agent", agent_names, 2, false);
    rule->browser_retry = field_bool(request, "browser_retry", false);
    rule->connections = field_number(request, "connections", 1, MAX_CONNECTIONS, 0);
    rule->rate = field_real(request, "rate", 0, MAX_RATE, DOMAIN_RATE_UNSET);
    submit(request, command);
}

void api_remove_domain(struct request *request)
{
    submit(request, (struct domain_command){.domain.name = read_name(request), .remove = true});
}
