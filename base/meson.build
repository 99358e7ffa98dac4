sources += files(
  'arena.c',
  'budget.c',
  'buffer.c',
  'bytes.c',
  'clock.c',
  'crypto.c',
  'error.c',
  'json.c',
  'log.c',
  'log_queue.c',
  'memory.c',
  'pool.c',
  'table.c',
  'thread.c',
  'utf8.c',
)
subdir('url')
