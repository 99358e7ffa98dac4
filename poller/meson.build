sources += files(
  'browser.c',
  'challenge.c',
  'fetch.c',
  'fetch_request.c',
  'fetch_response.c',
  'merge.c',
  'poll_report.c',
  'poller.c',
  'redirect_chain.c',
  'schedule.c',
)
