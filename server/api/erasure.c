/* DELETE of a feed, and of a subscriber with `purge`. The answer promises that the data is gone, so where the
 * command leaves a job, the request drives that to its end. */
#include "server/api/handlers.h"

#include "items/erasure.h"
#include "server/api/common.h"

static request_handler take_steps;

static void on_progress(void *context, const struct outcome *outcome)
{
    struct request *request = context;
    uint64_t *job = request->state;
    if (!*job)
        *job = outcome->id;
    if (outcome->error.code || !outcome->id || outcome->id > *job)
        answer_no_content(request, outcome);
    else
        continue_if_applied(request, outcome, take_steps);
}

static void take_steps(struct request *request)
{
    REQUEST_SUBMIT(request, job, &(struct job_command){JOB_STEPS}, on_progress, request);
}

void api_delete_feed(struct request *request)
{
    request->state = ARENA_NEW(&request->arena, uint64_t, 1);
    REQUEST_SUBMIT(request, delete_feed, &(struct delete_feed_command){parameter_id(request)}, on_progress,
                   request);
}

void api_purge_subscriber(struct request *request)
{
    request->state = ARENA_NEW(&request->arena, uint64_t, 1);
    struct purge_command command = {check_subscriber_name(request, request->parameter)};
    if (!request_refused(request))
        REQUEST_SUBMIT(request, purge, &command, on_progress, request);
}
