# A unit test is one program: tests/unit/FOLDER/NAME.c tests a part of FOLDER/.
cmocka = dependency('cmocka', include_type: 'system')
foreach path : [
  'unit/base/base_test.c',
  'unit/base/url_test.c',
  'unit/feed/date_test.c',
  'unit/feed/document_test.c',
  'unit/feed/opml_test.c',
  'unit/model/hub_test.c',
  'unit/model/item_test.c',
  'unit/model/lease_test.c',
  'unit/model/schedule_test.c',
  'unit/model/why_test.c',
  'unit/net/address_test.c',
  'unit/net/hosts_test.c',
  'unit/storage/codec_test.c',
  'unit/storage/expression_test.c',
  'unit/storage/run_test.c',
]
  name = path.substring(5, -2).underscorify()
  test(name, executable(name, path, dependencies: [core, cmocka]), timeout: 120)
endforeach

subdir('bench')
subdir('durability')
