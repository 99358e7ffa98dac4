#include "catalog/policy.h"

#include "storage/tree.h"

/* clang-format off */
#define CODE_MEMBER(type, member, ...) \
    _Generic(&policy->member, \
             int64_t *: codec_i64, \
             uint64_t *: codec_u64, \
             bool *: codec_bool, \
             const char **: codec_string)(codec, &policy->member);
/* clang-format on */

static void poll_policy_layout(struct codec *codec, void *value)
{
    struct poll_policy *policy = value;
    POLL_POLICY(CODE_MEMBER)
}

static void lease_policy_layout(struct codec *codec, void *value)
{
    struct lease_policy *policy = value;
    codec_string(codec, &policy->public_url);
    codec_strings(codec, &policy->hub_rules, &policy->hub_rule_count);
    LEASE_POLICY(CODE_MEMBER)
}

static void item_policy_layout(struct codec *codec, void *value)
{
    struct item_policy *policy = value;
    ITEM_POLICY(CODE_MEMBER)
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
