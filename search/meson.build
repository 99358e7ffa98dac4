sources += files(
  'feed_merge.c',
  'filter_index.c',
  'finder.c',
  'index/compaction.c',
  'index/index_file.c',
  'index/memtable.c',
  'index/run.c',
  'match.c',
  'query.c',
  'search.c',
  'text/expression.c',
  'text/words.c',
)
