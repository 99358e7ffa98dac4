sources += files(
  'commands.c',
  'hub_choice.c',
  'hub_request.c',
  'hub_rules.c',
  'lease_state_machine.c',
  'lease_store.c',
  'lease_token.c',
  'push.c',
  'reconcile.c',
  'signature.c',
  'subscriber.c',
  'verification.c',
)
