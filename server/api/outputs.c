/* /v1/outputs. A token sees the outputs that it made, and an admin sees all. */
#include "delivery/outputs.h"

#include "base/json.h"
#include "delivery/hub.h"
#include "delivery/topic.h"
#include "server/api/common.h"
#include "server/api/filters.h"
#include "server/api/handlers.h"

#define DEFAULT_TITLE "tidings"

static const struct filter_form filter_form = {0};

static bool find(struct request *request, struct txn *txn, uint64_t id, struct output *output)
{
    return (outputs_get(txn, id, output) && request_owns(request, output->token)) ||
           request_fail(request, ERROR_NOT_FOUND, "there is no such output");
}

static void put_output(struct request *request, struct txn *txn, const struct output *output)
{
    struct buffer *out = &request->out;
    json_open_object(out, NULL);
    json_put_id(out, "id", output->id);
    json_put_optional(out, "name", output->name);
    json_put_string(out, "title", output->title);
    json_open_object(out, "urls");
    for (struct topic topic = {*output, syndication_formats}; topic.format->name; topic.format++)
        json_put_string(out, topic.format->name,
                        topic_url(&request->arena, &topic, request_base_url(request)));
    json_close_object(out);
    filters_write_json(out, &filter_form, &output->filter);
    json_put_number(out, "leases", (int64_t)hub_count_registrations(txn, output->id));
    json_put_id(out, "token_id", output->token);
    json_put_time(out, "created_at", output->created_at);
    json_close_object(out);
}

static void show(struct request *request, uint64_t id, unsigned status)
{
    struct txn *txn = store_read(request->app->store);
    struct output output;
    if (find(request, txn, id, &output))
        put_output(request, txn, &output);
    reply_from(request, txn, status);
}

void api_get_output(struct request *request)
{
    show(request, parameter_id(request), 200);
}

void api_list_outputs(struct request *request)
{
    struct list_page page = page_open(request, "outputs");
    struct txn *txn = store_read(request->app->store);
    for (struct output output = {.id = page.after}; outputs_next(txn, output.id, &output);) {
        if (!request_owns(request, output.token))
            continue;
        if (!page_admits(&page, output.id))
            break;
        put_output(request, txn, &output);
    }
    page_close(&page);
    reply_from(request, txn, 200);
}

static void read_body(struct request *request, struct txn *txn, struct output_command *command)
{
    body_read(request, filters_names(request, &filter_form, "name title"));
    command->has_name = field_given(request, "name");
    command->name = field_name(request);
    command->title = field_text(request, "title", MAX_TITLE);
    if (string_is_empty(command->title) && (!command->id || field_given(request, "title")))
        command->title = DEFAULT_TITLE;
    command->filter_rows = filters_from_body(request, txn, &filter_form, &command->filter);
    if (command->filter.feed_events)
        request_fail(request, ERROR_INVALID, "an output is a feed of items, so it cannot have `feed_events`");
    if (!string_is_empty(command->filter.words) && !request->app->search)
        request_fail(request, ERROR_INVALID,
                     "an output with `q` needs the search index, and this server runs with --search off");
}

struct saved {
    uint64_t id;
    bool created;
};

static void show_saved(struct request *request)
{
    const struct saved *saved = request->state;
    show(request, saved->id, saved->created ? 201 : 200);
}

static void on_saved(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    *(struct saved *)request->state = (struct saved){outcome->id, outcome->number != 0};
    continue_if_applied(request, outcome, show_saved);
}

static void submit(struct request *request, bool remove)
{
    struct output_command command = {
        .id = parameter_id(request), .remove = remove, .token = request->access.token};
    request->state = ARENA_NEW(&request->arena, struct saved, 1);
    struct txn *txn = store_read(request->app->store);
    struct output current;
    if ((!*request->parameter || find(request, txn, command.id, &current)) && !remove)
        read_body(request, txn, &command);
    txn_is_sound(txn, &request->error);
    txn_end(txn);
    if (!request_refused(request))
        REQUEST_SUBMIT(request, output, &command, remove ? answer_no_content : on_saved, request);
}

void api_save_output(struct request *request)
{
    submit(request, false);
}

void api_delete_output(struct request *request)
{
    submit(request, true);
}
