sources += files(
  'address.c',
  'client.c',
  'decode.c',
  'dispatch.c',
  'guard.c',
  'loop/hosts.c',
  'loop/reply.c',
  'loop/sockets.c',
  'loop/transfer.c',
  'loop/trust.c',
  'loop/ways.c',
  'rdns.c',
)
