# A unit test is one program: tests/unit/FOLDER/NAME.c tests a part of FOLDER/.
cmocka = dependency('cmocka', include_type: 'system')
found = run_command('find', 'unit', '-name', '*_test.c', check: true).stdout().split()
foreach path : found
  name = path.substring(5, -2).underscorify()
  test(name, executable(name, path, dependencies: [core, cmocka]), timeout: 120)
endforeach

subdir('bench')
subdir('durability')
