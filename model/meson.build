sources += files(
  'feed.c',
  'history.c',
  'hub.c',
  'hub_rules.c',
  'item.c',
  'lease.c',
  'lease_names.c',
  'schedule.c',
  'subscription.c',
  'why.c',
)
