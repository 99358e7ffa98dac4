#include "subscriber/subscriber.h"

#include "base/memory.h"
#include "catalog/dispatcher.h"
#include "net/client.h"
#include "subscriber/commands.h"
#include "subscriber/hub_request.h"
#include "subscriber/internal.h"
#include "subscriber/signature.h"

#include <stdlib.h>

enum {
    REQUESTS_IN_FLIGHT = 256,
    TIMERS_IN_FLIGHT = 128,
};

static void timer_done(void *context, const struct outcome *outcome)
{
    dispatcher_finish(context, outcome->error.code == ERROR_NONE || outcome->error.code == ERROR_NOT_FOUND);
}

static void timer_start(void *context, struct txn *txn, uint64_t id, struct dispatcher_task *task)
{
    (void)txn;
    const struct websub *websub = context;
    struct lease_command command = {id, {.kind = LEASE_ON_TIMER}};
    STORE_SUBMIT(websub->options.store, lease, &command, timer_done, task);
}

struct websub *websub_start(const struct websub_options *options)
{
    struct websub *websub = memory_zeroed(sizeof *websub);
    websub->options = *options;
    websub->signatures = signatures_load();
    websub->requests = dispatcher_start(&(struct dispatcher_options){
        .name = "hub requests",
        .store = options->store,
        .kind = WORK_HUB,
        .limit = REQUESTS_IN_FLIGHT,
        .net = options->net,
        .start = hub_request_start,
        .context = websub,
    });
    websub->timers = dispatcher_start(&(struct dispatcher_options){
        .name = "lease timers",
        .store = options->store,
        .kind = WORK_TIMER,
        .limit = TIMERS_IN_FLIGHT,
        .window = TIMERS_IN_FLIGHT,
        .start = timer_start,
        .context = websub,
    });
    return websub;
}

void websub_stop(struct websub *websub)
{
    net_cancel(websub->options.net, NET_HUB);
    dispatcher_stop(websub->requests);
    dispatcher_stop(websub->timers);
    signatures_free(websub->signatures);
    free(websub);
}
