sources += files(
  'compaction.c',
  'expression.c',
  'feed_merge.c',
  'filter_index.c',
  'finder.c',
  'index_file.c',
  'match.c',
  'memtable.c',
  'query.c',
  'run.c',
  'search.c',
  'words.c',
)
