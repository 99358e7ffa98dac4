sources += files(run_command('find', '.', '-name', '*.c', check: true).stdout().split())
subdir('console')
subdir('api')
