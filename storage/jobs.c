#include "storage/jobs.h"

#include "storage/internal.h"

struct stored_job {
    uint64_t type; /* its place in the schema */
    struct job job;
};

static void job_layout(struct codec *codec, void *value)
{
    struct stored_job *stored = value;
    codec_u64(codec, &stored->type);
    codec_bytes(codec, &stored->job.next_key);
    codec_u64(codec, &stored->job.prefix_size);
    codec_u64(codec, &stored->job.argument);
}

static void step(struct txn *txn, uint64_t id, struct stored_job stored, uint64_t rows)
{
    const struct job *job = &stored.job;
    struct scan scan = scan_from(txn, job->type->tree(job), job->next_key, job->prefix_size);
    for (; rows && scan_next(&scan); rows--)
        job->type->visit(txn, job, key_number(bytes_skip(scan.row.key, scan.row.key.size - sizeof id), 0));

    bool unfinished = rows == 0;
    stored.job.next_key = key_bytes(&scan.next);
    tree_set(txn, &jobs_tree, KEY(id), record_encode(txn, job_layout, &stored), unfinished);
    if (unfinished)
        txn_changed(txn, CHANGED_JOBS);
}

void jobs_add(struct txn *txn, const struct job_type *type, struct bytes prefix, uint64_t argument)
{
    struct stored_job stored = {schema_job_number(txn->environment->schema, type),
                                {type, prefix, prefix.size, argument}};

    /* The job is stored before its first step, so that any job which that step adds gets a later id. */
    struct row last;
    uint64_t id =
        1 + (tree_seek_back(txn, &jobs_tree, KEY(UINT64_MAX), 0, &last) ? key_number(last.key, 0) : 0);
    record_put(txn, &jobs_tree, KEY(id), job_layout, &stored);
    step(txn, id, stored, JOB_STEP);
}

bool jobs_are_waiting(struct txn *txn)
{
    return tree_count(txn, &jobs_tree) > 0;
}

static void job_command_layout(struct codec *codec, void *value)
{
    codec_u64(codec, &((struct job_command *)value)->rows);
}

static void job_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct job_command *command = value;
    struct row row;
    struct stored_job stored;
    (void)outcome;
    if (!tree_seek(txn, &jobs_tree, NO_KEY, 0, &row) || !record_decode(txn, row.value, job_layout, &stored))
        return;
    stored.job.type = schema_job(txn->environment->schema, stored.type);
    if (stored.job.type)
        step(txn, key_number(row.key, 0), stored, command->rows);
    else
        txn_fail(txn, "a background job");
}

const struct command_type job_command_type = {sizeof(struct job_command), job_command_layout, job_apply};
