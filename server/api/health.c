/* GET /healthz. Anyone may ask, so the cause of a failure stays in the log. */
#include "server/api/handlers.h"

#include "base/json.h"

void api_get_health(struct request *request)
{
    struct store_status status;
    store_status(request->app->store, &status);
    struct buffer *out = &request->out;
    if (status.failure.code) {
        reply_open_problem(request, 503, error_name(ERROR_UNAVAILABLE),
                           "the store cannot write; the server's log says why");
    } else {
        json_open_object(out, NULL);
        json_put_string(out, "status", "ok");
    }
    json_put_string(out, "instance", request->app->instance);
    buffer_add_string(out, "}\n");
    reply_as(request, status.failure.code ? 503 : 200,
             status.failure.code ? PROBLEM_TYPE : "application/json");
}
