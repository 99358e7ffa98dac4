#include "catalog/feed_overrides.h"

#include "catalog/feeds.h"

static void override_layout(struct codec *codec, void *value)
{
    struct feed_override_command *command = value;
    codec_u64(codec, &command->feed);
    codec_bool(codec, &command->has_hub);
    codec_string(codec, &command->hub);
    codec_bool(codec, &command->has_topic);
    codec_string(codec, &command->topic);
    codec_bool(codec, &command->has_interval);
    codec_i64(codec, &command->interval);
    codec_bool(codec, &command->has_keep);
    codec_i64(codec, &command->keep);
}

static void override_apply(struct txn *txn, const void *value, struct outcome *outcome)
{
    const struct feed_override_command *command = value;
    struct feed feed;
    if (!feeds_get(txn, command->feed, &feed) || !feed.listed) {
        error_set(&outcome->error, ERROR_NOT_FOUND, "there is no such feed");
        return;
    }
    if (feed.private && (command->has_hub || command->has_topic)) {
        error_set(&outcome->error, ERROR_CONFLICT, "a feed with credentials is never named to a hub");
        return;
    }
    if (command->has_hub)
        feed.push.hub_override = command->hub;
    if (command->has_topic)
        feed.push.topic_override = command->topic;
    if (command->has_interval)
        feed.fixed_interval = command->interval;
    if (command->has_keep) {
        feed.has_keep = command->keep >= 0;
        feed.keep = command->keep;
    }
    feeds_reconcile(txn, &feed);
}

const struct command_type feed_override_command_type = {sizeof(struct feed_override_command), override_layout,
                                                        override_apply};
