#include "catalog/activity.h"
#include "catalog/trees.h"

void rising_layout(struct codec *codec, uint64_t *numbers, size_t *count)
{
    if (codec->out)
        codec_choice(codec, (unsigned)*count, TAIL_EVENTS + 1);
    else
        *count = codec_choice(codec, 0, TAIL_EVENTS + 1);
    for (size_t i = 0; i < *count; i++) {
        uint64_t before = i ? numbers[i - 1] : 0, step = codec->out ? numbers[i] - before : 0;
        codec_u64(codec, &step);
        if (!codec->out)
            numbers[i] = before + step;
    }
}

static void activity_layout(struct codec *codec, void *value)
{
    struct activity *activity = value;
    codec_u64(codec, &activity->counts.items);
    codec_i64(codec, &activity->counts.last_new_at);
    codec_i64(codec, &activity->counts.last_push_at);
    codec_i64(codec, &activity->counts.newest_date);
    codec_i64(codec, &activity->counts.usual_gap);
    codec_bytes(codec, &activity->pushes);
    rising_layout(codec, activity->tail, &activity->tail_count);
    codec_i64(codec, &activity->counts.bytes);
    codec_bool(codec, &activity->has_imports);
}

void activity_get(struct txn *txn, uint64_t feed, struct activity *activity)
{
    struct bytes value = NO_KEY;
    tree_get(txn, &activity_tree, KEY(feed), &value);
    record_decode(txn, value, activity_layout, activity);
}

void activity_put(struct txn *txn, uint64_t feed, const struct activity *activity)
{
    record_update(txn, &activity_tree, KEY(feed), activity_layout, activity);
}

void activity_note_push(struct txn *txn, uint64_t feed)
{
    struct activity activity;
    activity_get(txn, feed, &activity);
    activity.counts.last_push_at = txn_now(txn);
    activity_put(txn, feed, &activity);
}
