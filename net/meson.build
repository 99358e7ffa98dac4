sources += files(
  'address.c',
  'client.c',
  'decode.c',
  'guard.c',
  'loop/egress.c',
  'loop/hosts.c',
  'loop/reply.c',
  'loop/sockets.c',
  'loop/transfer.c',
  'loop/trust.c',
  'rdns.c',
)
