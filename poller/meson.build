sources += files(
  'browser.c',
  'challenge.c',
  'fetch/fetch.c',
  'fetch/read.c',
  'fetch/request.c',
  'poller.c',
  'route.c',
)
