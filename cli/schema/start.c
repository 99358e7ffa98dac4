#include "cli/schema/start.h"

#include "catalog/sweep.h"
#include "catalog/totals.h"
#include "catalog/trees.h"
#include "cli/schema/migration.h"
#include "cluster/stream_message.h"
#include "items/event_log.h"
#include "items/trees.h"
#include "search/search.h"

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
    txn_use_reserve(txn); /* on a full disk, it may bring a shorter keep-days */
    if (command->opens_epoch)
        event_log_open_epoch(txn);
    if (!txn_is_replicated(txn))
        position_forget(txn);
    bool has_new_policy = policy_store(txn, &command->policy);
    migration_begin(txn); /* `command` is gone after this */
    totals_note_time(txn);
    if (has_new_policy)
        sweep_feeds(txn, "");
    txn_changed(txn, CHANGED_JOBS); /* retention may be due */
}

const struct command_type start_command_type = {sizeof(struct start_command), start_layout, start_apply};

static bool has_data(struct txn *txn)
{
    const struct totals *totals = txn_totals(txn);
    return totals->last_feed || totals->last_token || totals->last_webhook ||
           tree_count(txn, &domains_tree) || tree_count(txn, &subscribers_tree);
}

static uint64_t fingerprint(struct txn *txn, uint64_t seed)
{
    if (!tree_count(txn, &epochs_tree))
        return 0;
    const struct totals *totals = txn_totals(txn);
    uint64_t counts = bytes_hash(record_encode(txn, totals_layout, totals), seed);
    return bytes_hash(bytes_of(event_log_cursor(txn, totals->head + 1).text), counts) | 1;
}

struct cluster_contents start_describe(struct arena *arena, const struct policy *policy)
{
    struct start_command *commands = ARENA_NEW(arena, struct start_command, 2);
    commands[0] = (struct start_command){*policy, .opens_epoch = true};
    commands[1] = (struct start_command){*policy, .opens_epoch = false};
    return (struct cluster_contents){&start_command_type, &commands[0], &commands[1], has_data,
                                     fingerprint,         search_remove};
}
