sources += files(
  'delivery.c',
  'dispatcher.c',
  'message.c',
  'sender.c',
  'watch.c',
  'webhooks.c',
)
