#include "cli/schema/schema.h"

#include "catalog/addresses.h"
#include "catalog/authors.h"
#include "catalog/domains.h"
#include "catalog/feed_archive.h"
#include "catalog/feed_overrides.h"
#include "catalog/feeds.h"
#include "catalog/hooks.h"
#include "catalog/rewind.h"
#include "catalog/subscription_index.h"
#include "catalog/sweep.h"
#include "catalog/tokens.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "cli/schema/migration.h"
#include "cli/schema/rewind.h"
#include "cli/schema/start.h"
#include "cluster/stream_message.h"
#include "cluster/trees.h"
#include "delivery/headlines.h"
#include "delivery/hub.h"
#include "delivery/outputs.h"
#include "delivery/progress.h"
#include "delivery/purge.h"
#include "delivery/rewind.h"
#include "delivery/trees.h"
#include "delivery/webhooks.h"
#include "items/erasure.h"
#include "items/event_log.h"
#include "items/feed_event_log.h"
#include "items/handover.h"
#include "items/pruning.h"
#include "items/reading.h"
#include "items/relay.h"
#include "items/retention.h"
#include "items/trees.h"
#include "poller/merge.h"
#include "poller/page_report.h"
#include "poller/poll_report.h"
#include "poller/schedule.h"
#include "storage/trees.h"
#include "subscriber/commands.h"
#include "subscriber/lease_store.h"
#include "subscriber/reconcile.h"
#include "subscriber/trees.h"

#define ALL_TREES(X)                                                                                         \
    STORAGE_TREES(X) CLUSTER_TREES(X) CATALOG_TREES(X) ITEMS_TREES(X) DELIVERY_TREES(X) SUBSCRIBER_TREES(X)

#define TREE_NUMBER(identifier, name) identifier##_number,
#define TREE_DEFINE(identifier, name) const struct tree identifier##_tree = {name, identifier##_number};
#define TREE_ADDRESS(identifier, name) &identifier##_tree,

enum {
    ALL_TREES(TREE_NUMBER) TREE_COUNT,
};

_Static_assert((int)TREE_COUNT < MAX_TREES, "raise MAX_TREES");

ALL_TREES(TREE_DEFINE)

static const struct tree *const trees[] = {ALL_TREES(TREE_ADDRESS) NULL};

/* A command's number is its place here: add at the end. */
static const struct command_type *const commands[] = {
    &start_command_type,
    &job_command_type,
    &prune_command_type,
    &subscribe_command_type,
    &subscription_command_type,
    &subscriber_command_type,
    &domain_command_type,
    &refresh_command_type,
    &poll_report_command_type,
    &push_command_type,
    &lease_command_type,
    &feed_override_command_type,
    &token_command_type,
    &webhook_command_type,
    &delivery_command_type,
    &advance_command_type,
    &piece_command_type,
    &assemble_command_type,
    &ping_command_type,
    &ingest_step_command_type,
    &output_command_type,
    &hub_intent_command_type,
    &rewind_command_type,
    &delete_feed_command_type,
    &purge_command_type,
    &archive_command_type,
    &page_report_command_type,
    &import_items_command_type,
    NULL,
};

/* The same holds for jobs. */
static const struct job_type *const jobs[] = {
    &reconcile_feeds_job,
    &recount_subscriber_job,
    &end_subscriptions_job,
    &rewind_feeds_job,
    &rewind_holds_job,
    &rewind_leases_job,
    &rewind_webhooks_job,
    &count_bytes_job,
    &delete_feed_job,
    &purge_job,
    &handover_job,
    &relay_job,
    &merge_moved_feeds_job,
    &try_originals_job,
    &relink_copies_job,
    &settle_merges_job,
    &relist_items_job,
    &list_tentative_job,
    &mark_lent_job,
    &rehome_job,
    NULL,
};

static bool (*const periodic[])(struct store *) = {rewind_step, retention_step, NULL};

static void (*const verifiers[])(struct verifier *) = {
    migration_verify, feeds_verify,          subscriptions_verify, leases_verify,
    event_log_verify, feed_event_log_verify, pruning_verify,       copies_verify,
    inherited_verify, tokens_verify,         webhooks_verify,      NULL,
};

static const struct catalog_hooks hooks = {
    .reconcile_lease = leases_reconcile,
    .forget_lease = leases_forget,
    .reconcile_retention = retention_reconcile,
    .plan_poll = schedule_next,
    .feed_polled = leases_note_poll,
    .log_feed_event = feed_event_log_append,
    .item_removed = headlines_forget_item,
    .feed_erased = delivery_purge_feed,
    .subscriber_purged = delivery_purge_subscriber,
    .token_removed = delivery_purge_token,
};

const struct schema tidings_schema = {
    trees,
    commands,
    jobs,
    periodic,
    verifiers,
    &hooks,
    authors_authorize,
    totals_unsettled_leap,
    &event_log_tree,
    &bodies_tree,
    {&batch_events_tree, &batch_event_uses_tree},
};
