sources += files(
  'codec.c',
  'command.c',
  'due_queue.c',
  'environment.c',
  'housekeeper.c',
  'jobs.c',
  'lock_file.c',
  'store.c',
  'tree.c',
  'txn.c',
  'verify.c',
  'writer.c',
)
