sources += files(
  'browser.c',
  'challenge.c',
  'fetch/fetch.c',
  'fetch/read.c',
  'fetch/request.c',
  'merge.c',
  'polled.c',
  'poller.c',
  'route.c',
  'schedule.c',
)
