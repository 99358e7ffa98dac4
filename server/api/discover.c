/* POST /v1/discover. The search runs on this node, and the request sleeps until it has ended. */
#include "server/api/handlers.h"

#include "poller/preview.h"
#include "server/api/credentials.h"
#include "server/http/input.h"

static void wake(void *request)
{
    request_wake(request);
}

static void answer(struct request *request, enum wake_reason why)
{
    (void)why;
    if (preview_close(request->state, &request->out, &request->error))
        reply_json(request, 200);
    else if (request->error.code == ERROR_TOO_LARGE) /* the feed is too large, not the request */
        reply_error_as(request, 422, &request->error);
    else
        reply_error(request, &request->error);
}

void api_discover(struct request *request)
{
    body_read(request, "url auth");
    struct preview_request wanted = {.credentials = credentials_read(request),
                                     .owner = request_owner(request),
                                     .ended = wake,
                                     .context = request};
    wanted.url = credentials_read_url(request, &wanted.credentials, &wanted.scheme_guessed);
    request_claim_stream(request);
    if (!request->error.code)
        request->state = preview_start(request->app->poller, &wanted, &request->error);
    if (!request_refused(request))
        request_wait(request, request->options->fetch_wait, answer);
}
