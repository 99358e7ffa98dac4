sources += files(
  'body.c',
  'cache.c',
  'cursor.c',
  'event_log.c',
  'feed_index.c',
  'filter.c',
  'ingest.c',
  'item.c',
  'prepare.c',
  'retention.c',
  'seen_id.c',
  'verify.c',
)
