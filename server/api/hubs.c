/* GET /v1/hubs */
#include "server/api/handlers.h"

#include "base/json.h"
#include "base/url/url.h"
#include "catalog/domains.h"
#include "server/api/common.h"
#include "subscriber/lease_store.h"

static void write_hub(struct buffer *out, struct txn *txn, const struct hub_counts *hub)
{
    struct domain rule = domains_rule(txn, url_host(hub->url));
    json_open_object(out, NULL);
    json_put_string(out, "url", hub->url);
    json_put_optional(out, "blocked_by", rule.blocked ? rule.name : NULL);
    json_open_object(out, "leases");
    for (enum push_state state = PUSH_PENDING; state < PUSH_STATES; state++)
        json_put_number(out, push_state_names[state], (int64_t)hub->leases[state]);
    json_close_object(out);
    json_close_object(out);
}

void api_list_hubs(struct request *request)
{
    struct list_page page = page_open(request, "hubs");
    struct txn *txn = store_read(request->app->store);
    struct hub_counts hub;
    for (uint64_t at = page.after; hubs_next(txn, &at, &hub) && page_admits(&page, at);)
        write_hub(&request->out, txn, &hub);
    page_close(&page);
    reply_from(request, txn, 200);
}
