# The files are listed by name, so that a build folder notices when one is added or removed.
console_assets = files(
  'assets/index.html',
)

sources += custom_target(
  'console assets',
  input: console_assets,
  output: 'assets.c',
  command: [find_program('embed'), '@INPUT@'],
  capture: true,
)
