sources += files(
  'hub.c',
  'hub_rules.c',
  'lease.c',
  'lease_commands.c',
  'lease_token.c',
  'leases.c',
  'push.c',
  'push_command.c',
  'request.c',
  'signature.c',
  'subscriber.c',
  'verification.c',
)
