#include "catalog/feeds.h"
#include "storage/codec.h"

void credentials_layout(struct codec *codec, void *value)
{
    struct credentials *credentials = value;
    codec_string(codec, &credentials->username);
    codec_string(codec, &credentials->password);
    codec_strings(codec, &credentials->headers, &credentials->header_count);
}

static void readers_layout(struct codec *codec, void *value)
{
    struct feed_readers *readers = value;
    codec_u64(codec, &readers->subscriptions);
    codec_u64(codec, &readers->tentative);
    codec_u64(codec, &readers->active);
    codec_u64(codec, &readers->pro);
    codec_u64(codec, &readers->boosting);
}

static void poll_layout(struct codec *codec, void *value)
{
    struct feed_poll *poll = value;
    CODEC_ENUM(codec, poll->plan.reason, POLL_REASONS);
    codec_i64(codec, &poll->plan.interval);
    codec_i64(codec, &poll->plan.next_at);
    codec_u64(codec, &poll->jitter);
    codec_u64(codec, &poll->asked);
    codec_u64(codec, &poll->served);
    codec_i64(codec, &poll->wanted_at);
    codec_i64(codec, &poll->prompted_at);
    codec_i64(codec, &poll->retry_at);
    codec_i64(codec, &poll->last_at);
    codec_i64(codec, &poll->last_success_at);
    codec_i64(codec, &poll->failing_since);
    codec_i64(codec, &poll->parsed_at);
    codec_i64(codec, &poll->last_status);
    CODEC_ENUM(codec, poll->last_code, ERROR_CODES);
    codec_string(codec, &poll->last_error);
    codec_string(codec, &poll->etag);
    codec_string(codec, &poll->last_modified);
    codec_hash(codec, &poll->body_hash);
    codec_i64(codec, &poll->unconditional_at);
    codec_i64(codec, &poll->cache_for);
    codec_i64(codec, &poll->ttl);
    codec_u64(codec, &poll->egress);
    codec_string(codec, &poll->permanent_url);
    codec_string(codec, &poll->temporary_url);
    codec_i64(codec, &poll->temporary_until);
    codec_bool(codec, &poll->backfill);
    codec_string(codec, &poll->announced_url);
    codec_u64(codec, &poll->moves);
    codec_bool(codec, &poll->slow);
    codec_bool(codec, &poll->scheme_guessed);
    codec_bool(codec, &poll->digest);
    codec_u64(codec, &poll->parser);
    codec_i64(codec, &poll->empty_since);
    codec_bool(codec, &poll->accepts_html);
    codec_u64(codec, &poll->crash_failures);
}

static void push_layout(struct codec *codec, void *value)
{
    struct feed_push *push = value;
    CODEC_ENUM(codec, push->state, PUSH_STATES);
    codec_u64(codec, &push->lease);
    codec_string(codec, &push->why_off);
    codec_strings(codec, &push->hubs, &push->hub_count);
    codec_string(codec, &push->topic);
    codec_string(codec, &push->hub_override);
    codec_string(codec, &push->topic_override);
}

static void archive_layout(struct codec *codec, void *value)
{
    struct feed_archive *archive = value;
    CODEC_ENUM(codec, archive->state, ARCHIVE_STATES);
    codec_u64(codec, &archive->pages);
    codec_string(codec, &archive->last_error);
    codec_u64(codec, &archive->ticket);
    codec_string(codec, &archive->url);
    codec_i64(codec, &archive->due_at);
    codec_u64(codec, &archive->failures);
    codec_u64(codec, &archive->turn);
}

void feed_layout(struct codec *codec, void *value)
{
    struct feed *feed = value;
    codec_u64(codec, &feed->id);
    codec_string(codec, &feed->url);
    /* Only feed_metadata.c reads these two. */
    codec_string(codec, &(const char *){""});
    codec_string(codec, &(const char *){""});
    CODEC_ENUM(codec, feed->kind, DOCUMENT_PAGE + 1);
    codec_i64(codec, &feed->created_at);
    codec_u64(codec, &feed->merged_into);
    codec_bool(codec, &feed->listed);
    codec_bool(codec, &feed->blocked);
    codec_bool(codec, &feed->private);
    codec_part(codec, credentials_layout, &feed->credentials);
    codec_part(codec, readers_layout, &feed->readers);
    codec_part(codec, poll_layout, &feed->poll);
    codec_part(codec, push_layout, &feed->push);
    codec_i64(codec, &feed->fixed_interval);
    codec_bool(codec, &feed->move_is_indexed);
    codec_bool(codec, &feed->failure_is_announced);
    codec_bool(codec, &feed->has_keep);
    codec_i64(codec, &feed->keep);
    CODEC_ENUM(codec, feed->handover, HANDOVER_KINDS);
    codec_part(codec, archive_layout, &feed->archive);
}
