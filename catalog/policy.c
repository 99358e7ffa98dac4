#include "catalog/policy.h"

#include "base/memory.h"
#include "storage/tree.h"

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

static const struct meta_record policy_record = {"policy", sizeof(struct policy), policy_layout, false};

const struct policy *txn_policy(struct txn *txn)
{
    return meta_get(txn, &policy_record);
}

bool policy_store(struct txn *txn, const struct policy *policy)
{
    return meta_set(txn, &policy_record, policy);
}
