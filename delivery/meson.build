sources += files(
  'delivery.c',
  'message.c',
  'sender.c',
  'watch.c',
  'webhook_dispatcher.c',
  'webhooks.c',
)
