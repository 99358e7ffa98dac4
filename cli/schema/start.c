/* The first command of a run, and the policy that it stores. */
#include "storage/internal.h"

#include "base/memory.h"
#include "catalog/sweep.h"
#include "cluster/message.h"
#include "items/event_log.h"

static void poll_policy_layout(struct codec *codec, void *value)
{
    struct poll_policy *policy = value;
    int64_t *const durations[] = {
        &policy->boosted,
        &policy->push_fallback,
        &policy->pro,
        &policy->active_min,
        &policy->active_max,
        &policy->active_min_few,
        &policy->month,
        &policy->year,
        &policy->month_interval,
        &policy->year_interval,
        &policy->retry_after_max,
        &policy->temporary_redirect,
        &policy->push_poll_gap,
        &policy->unconditional,
    };
    codec_u64(codec, &policy->few);
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        codec_i64(codec, durations[i]);
}

static void lease_policy_layout(struct codec *codec, void *value)
{
    struct lease_policy *policy = value;
    int64_t *const durations[] = {
        &policy->length,       &policy->verify_timeout, &policy->retry_first, &policy->retry_max,
        &policy->denied_retry, &policy->silence,        &policy->refetch,     &policy->spread,
    };
    codec_string(codec, &policy->public_url);
    codec_strings(codec, &policy->hub_rules, &policy->hub_rule_count);
    for (size_t i = 0; i < COUNT_OF(durations); i++)
        codec_i64(codec, durations[i]);
}

static void item_policy_layout(struct codec *codec, void *value)
{
    struct item_policy *policy = value;
    codec_i64(codec, &policy->push_shield);
    codec_i64(codec, &policy->keep);
    codec_i64(codec, &policy->remember);
}

void policy_layout(struct codec *codec, void *value)
{
    struct policy *policy = value;
    codec_part(codec, poll_policy_layout, &policy->poll);
    codec_part(codec, lease_policy_layout, &policy->lease);
    codec_part(codec, item_policy_layout, &policy->item);
}

static void start_layout(struct codec *codec, void *value)
{
    struct start_command *command = value;
    codec_part(codec, policy_layout, &command->policy);
    codec_bool(codec, &command->opens_epoch);
}

static void start_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct start_command *command = value;
    (void)outcome;
    if (command->opens_epoch)
        event_log_open_epoch(txn);
    if (!txn->replicated)
        position_forget(txn);
    if (record_update(txn, TREE_META, BYTES("policy"), policy_layout, &command->policy)) {
        txn->has_policy = false;
        chores_add(txn, SWEEP_RECONCILE_FEEDS, "");
    }
    txn_changed(txn, CHANGED_POLICY);
}

const struct command_type start_command_type = {sizeof(struct start_command), start_layout, start_apply};
