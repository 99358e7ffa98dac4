sources += files(
  'address.c',
  'decode.c',
  'guard.c',
  'loop/ca_store.c',
  'loop/client.c',
  'loop/egress.c',
  'loop/host_queues.c',
  'loop/reply.c',
  'loop/sockets.c',
  'loop/transfer.c',
  'rdns.c',
)
