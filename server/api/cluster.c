/* GET /v1/cluster, as this node sees it. */
#include "server/api/handlers.h"

#include "base/json.h"
#include "cluster/cluster.h"

static void write_member(struct buffer *out, const struct member_status *member)
{
    json_open_object(out, NULL);
    json_put_string(out, "name", member->name);
    json_put_bool(out, "self", member->self);
    json_put_bool(out, "alive", member->alive);
    json_put_bool(out, "working", member->working);
    json_put_number(out, "lag", (int64_t)member->lag);
    json_put_time(out, "last_seen_at", member->seen_at);
    json_close_object(out);
}

static void write_status(struct buffer *out, struct cluster_status status)
{
    json_put_string(out, "node", status.node);
    json_put_bool(out, "quorum", status.quorum);
    json_put_number(out, "position", (int64_t)status.position);
    json_put_number(out, "lag", (int64_t)status.lag);
    json_open_array(out, "members");
    for (size_t i = 0; i < status.member_count; i++)
        write_member(out, &status.members[i]);
    json_close_array(out);
}

void api_get_cluster(struct request *request)
{
    struct cluster *cluster = request->app->cluster;
    struct txn *txn = store_read(request->app->store);
    json_open_object(&request->out, NULL);
    json_put_bool(&request->out, "clustered", cluster);
    if (cluster)
        write_status(&request->out, cluster_status(cluster, txn));
    json_close_object(&request->out);
    reply_from(request, txn, 200);
}
