sources += files(
  'browser.c',
  'challenge.c',
  'discovery.c',
  'fetch.c',
  'fetch_request.c',
  'fetch_response.c',
  'merge.c',
  'poll_report.c',
  'poller.c',
  'preview.c',
  'redirect_chain.c',
  'schedule.c',
)
