#include "storage/jobs.h"

#include "storage/internal.h"

struct stored_job {
    uint64_t type; /* its place in the schema */
    struct job job;
};

static void job_layout(struct codec *codec, void *value)
{
    struct stored_job *stored = value;
    struct bytes next_key = key_bytes(&stored->job.next_key);
    codec_u64(codec, &stored->type);
    codec_bytes(codec, &next_key);
    codec_u64(codec, &stored->job.prefix_size);
    codec_u64(codec, &stored->job.argument);
    if (!codec->out)
        key_add(&stored->job.next_key, next_key);
}

bool job_next_row(struct txn *txn, struct job *job, const struct tree *tree, uint64_t *id)
{
    struct scan scan = scan_from(txn, tree, key_bytes(&job->next_key), job->prefix_size);
    if (!scan_next(&scan))
        return false;
    job->next_key = scan.next;
    *id = key_number(bytes_skip(scan.row.key, scan.row.key.size - sizeof *id), 0);
    return true;
}

/* Returns whether any steps are left. */
static bool take_steps(struct txn *txn, uint64_t id, struct stored_job *stored, uint64_t steps)
{
    const struct job_type *type = schema_job(txn->environment->schema, stored->type);
    if (!type) {
        txn_fail(txn, "a background job");
        return false;
    }
    if (txn->is_short_of_room && !txn->replicated)
        steps = steps > 0;
    bool unfinished = true;
    for (uint64_t taken = 0; unfinished && taken + stored->job.extra_steps < steps; taken++)
        unfinished = type->step(txn, &stored->job);

    tree_set(txn, &jobs_tree, KEY(id), record_encode(txn, job_layout, stored), unfinished);
    if (unfinished)
        txn_changed(txn, CHANGED_JOBS);
    return unfinished;
}

static uint64_t add(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument,
                    uint64_t first_steps)
{
    struct stored_job stored = {schema_job_number(txn->environment->schema, type),
                                {.prefix_size = prefix.size, .argument = argument}};
    key_add(&stored.job.next_key, prefix);

    /* The job is stored before its first step, so that any job which that step adds gets a later id. */
    struct row last;
    uint64_t id =
        1 + (tree_seek_back(txn, &jobs_tree, KEY(UINT64_MAX), 0, &last) ? key_number(last.key, 0) : 0);
    record_put(txn, &jobs_tree, KEY(id), job_layout, &stored);
    return take_steps(txn, id, &stored, first_steps) ? id : 0;
}

uint64_t jobs_add(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument)
{
    return add(txn, type, prefix, argument, JOB_STEPS);
}

void jobs_queue(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument)
{
    add(txn, type, prefix, argument, jobs_are_waiting(txn) ? 0 : JOB_STEPS);
}

bool jobs_are_waiting(struct txn *txn)
{
    return tree_count(txn, &jobs_tree) > 0;
}

static void job_command_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct job_command *)value)->steps);
}

static void job_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct job_command *command = value;
    struct row row;
    struct stored_job stored = {0};
    if (tree_seek(txn, &jobs_tree, NO_KEY, 0, &row) && record_decode(txn, row.value, job_layout, &stored))
        take_steps(txn, key_number(row.key, 0), &stored, command->steps);
    outcome->id = tree_seek(txn, &jobs_tree, NO_KEY, 0, &row) ? key_number(row.key, 0) : 0;
}

const struct command_type job_command_type = {sizeof(struct job_command), job_command_layout, job_apply};
