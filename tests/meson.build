# A unit test is one program: tests/unit/FOLDER/NAME.c tests a part of FOLDER/.
cmocka = dependency('cmocka', include_type: 'system')
foreach path : [
  'unit/base/base_test.c',
  'unit/base/pool_test.c',
  'unit/base/url_test.c',
  'unit/catalog/commands_test.c',
  'unit/items/identity_test.c',
  'unit/items/item_test.c',
  'unit/net/address_test.c',
  'unit/net/hosts_test.c',
  'unit/parser/date_test.c',
  'unit/parser/document_test.c',
  'unit/parser/opml_test.c',
  'unit/poller/poll_report_test.c',
  'unit/poller/schedule_test.c',
  'unit/search/expression_test.c',
  'unit/search/lookup_test.c',
  'unit/search/run_test.c',
  'unit/search/snapshot_test.c',
  'unit/server/why_test.c',
  'unit/storage/codec_test.c',
  'unit/subscriber/hub_choice_test.c',
  'unit/subscriber/lease_test.c',
]
  name = path.substring(5, -2).underscorify()
  test(name, executable(name, path, dependencies: [core, cmocka]), timeout: 120)
endforeach

subdir('bench')
subdir('durability')
