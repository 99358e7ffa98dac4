#include "cluster/stream_message.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cluster/cluster.h"
#include "cluster/trees.h"
#include "storage/internal.h"
#include "storage/trees.h"

#define MEMBER_TIMEOUT (12 * SECOND)
#define MEMBER_KEPT (7 * DAY)
#define PIECES_KEPT HOUR

static void header_layout(struct codec *codec, void *value)
{
    struct stream_message_header *header = value;
    codec_u64(codec, &header->version);
    codec_hash(codec, &header->run);
    codec_u64(codec, &header->serial);
    codec_u64(codec, &header->echoed);
    codec_bool(codec, &header->founding);
    codec_u64(codec, &header->base);
    codec_bool(codec, &header->heartbeat);
    codec_bool(codec, &header->ready);
    codec_bool(codec, &header->leaving);
    codec_string(codec, &header->name);
    codec_u64(codec, &header->position);
    if (header->heartbeat)
        codec_raw(codec, &header->admin, sizeof header->admin);
}

static void bytes_layout(struct codec *codec, void *value)
{
    codec_bytes(codec, value);
}

void stream_message_layout(struct codec *codec, void *value)
{
    struct stream_message *message = value;
    codec_part(codec, header_layout, &message->header);
    CODEC_ARRAY(codec, message->commands, message->command_count, bytes_layout);
}

static void position_layout(struct codec *codec, void *value)
{
    struct stream_position *position = value;
    codec_hash(codec, &position->cluster);
    codec_u64(codec, &position->sequence);
    codec_hash(codec, &position->run);
    codec_u64(codec, &position->serial);
    codec_u64(codec, &position->rules);
}

struct stream_position position_get(struct txn *txn)
{
    struct stream_position position = {0};
    record_get(txn, &meta_tree, BYTES("position"), position_layout, &position);
    return position;
}

void position_forget(struct txn *txn)
{
    tree_delete(txn, &meta_tree, BYTES("position"));
    tree_clear(txn, &members_tree);
    tree_clear(txn, &pieces_tree);
}

static void member_layout(struct codec *codec, void *value)
{
    struct member *member = value;
    codec_part(codec, header_layout, &member->header);
    codec_u64(codec, &member->sequence);
    codec_i64(codec, &member->seen_at);
    codec_i64(codec, &member->ready_since);
}

struct member *members_get(struct txn *txn, size_t *count)
{
    struct member *members = NULL;
    *count = 0;
    for (struct scan scan = scan_of(txn, &members_tree, NO_KEY); scan_next(&scan); ++*count) {
        members = arena_extend(txn_arena(txn), members, *count, sizeof *members);
        record_decode(txn, scan.row.value, member_layout, &members[*count]);
    }
    return members;
}

bool member_is_alive(const struct member *member, int64_t now)
{
    return member->header.heartbeat && !member->header.leaving && now - member->seen_at < MEMBER_TIMEOUT;
}

bool cluster_knows_admin(struct txn *txn, struct bytes token)
{
    struct digest digest = crypto_sha256(token);
    size_t count;
    const struct member *members = members_get(txn, &count);
    bool known = false;
    for (size_t i = 0; i < count; i++)
        known |= crypto_equal((struct bytes){(const char *)&digest, sizeof digest},
                              (struct bytes){(const char *)&members[i].header.admin, sizeof digest});
    return known;
}

/* A dead run is forgotten as soon as its node is back under the same name, or else after a while. */
static void forget_dead_runs(struct txn *txn, const struct advance_command *heartbeat)
{
    size_t count;
    const struct member *members = members_get(txn, &count);
    for (const struct member *member = members; member < members + count; member++) {
        bool replaced = member->header.run != heartbeat->header.run &&
                        string_equal(member->header.name, heartbeat->header.name);
        if (heartbeat->time - member->seen_at > MEMBER_KEPT ||
            (replaced && !member_is_alive(member, heartbeat->time)))
            tree_delete(txn, &members_tree, KEY(member->header.run));
    }
}

static void advance_layout(struct codec *codec, void *value)
{
    struct advance_command *command = value;
    codec_u64(codec, &command->sequence);
    codec_i64(codec, &command->time);
    codec_part(codec, header_layout, &command->header);
    codec_u64(codec, &command->rules);
}

/* Each node encodes this command for itself, so it must use neither the command's own time nor its seed. */
static void advance_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct advance_command *command = value;
    const struct stream_message_header *header = &command->header;
    outcome->number = command->sequence;
    txn->replicated = true;
    if (header->version > STREAM_MESSAGE_VERSION) {
        txn_set_failure(txn, FAILURE_TOO_NEW, "stream");
        return;
    }
    bool founding = header->founding && command->sequence == 1;
    if (founding)
        position_forget(txn);
    struct stream_position before = position_get(txn);
    struct stream_position position = {founding ? header->run : before.cluster, command->sequence,
                                       header->run, header->serial, GREATER(before.rules, command->rules)};
    record_put(txn, &meta_tree, BYTES("position"), position_layout, &position);

    struct member member = {.header.run = header->run, .seen_at = command->time};
    record_get(txn, &members_tree, KEY(header->run), member_layout, &member);
    txn->duplicate = header->serial <= member.header.serial || (header->founding && !founding);
    if (txn->duplicate)
        return;
    if (header->heartbeat) {
        bool was_ready = member.header.ready && member_is_alive(&member, command->time);
        member = (struct member){*header, command->sequence, command->time,
                                 was_ready ? member.ready_since : command->time};
        forget_dead_runs(txn, command);
    }
    member.header.serial = header->serial;
    record_put(txn, &members_tree, KEY(header->run), member_layout, &member);
}

const struct command_type advance_command_type = {sizeof(struct advance_command), advance_layout,
                                                  advance_apply};

static void piece_layout(struct codec *codec, void *value)
{
    struct piece_command *command = value;
    codec_i64(codec, &command->time);
    codec_hash(codec, &command->id);
    codec_u64(codec, &command->index);
    codec_bytes(codec, &command->data);
}

static void piece_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct piece_command *command = value;
    (void)outcome;
    /* Deletes the pieces of nodes that died halfway through sending a command. */
    for (struct scan scan = scan_of(txn, &pieces_tree, NO_KEY);
         scan_next(&scan) && (int64_t)key_number(scan.row.key, 0) < command->time - PIECES_KEPT;)
        tree_delete(txn, &pieces_tree, scan.row.key);
    tree_put(txn, &pieces_tree, KEY((uint64_t)command->time, command->id, command->index), command->data);
}

const struct command_type piece_command_type = {sizeof(struct piece_command), piece_layout, piece_apply};

static void assemble_layout(struct codec *codec, void *value)
{
    struct assemble_command *command = value;
    codec_i64(codec, &command->time);
    codec_hash(codec, &command->id);
    codec_u64(codec, &command->count);
}

static void assemble_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct assemble_command *command = value;
    struct buffer whole = {0};
    uint64_t count = 0;
    for (struct scan scan = scan_of(txn, &pieces_tree, KEY((uint64_t)command->time, command->id));
         scan_next(&scan); count++) {
        buffer_add(&whole, scan.row.value);
        tree_delete(txn, &pieces_tree, scan.row.key);
    }
    if (count == command->count)
        command_apply(txn, buffer_bytes(&whole), outcome);
    else
        error_set(&outcome->error, ERROR_UNAVAILABLE,
                  "part of the write did not reach the cluster; try again");
    buffer_free(&whole);
}

const struct command_type assemble_command_type = {sizeof(struct assemble_command), assemble_layout,
                                                   assemble_apply};
