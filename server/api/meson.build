embed_openapi = '''
  echo '#include "base/bytes.h"'
  echo 'static const unsigned char text[] = {'
  od -A n -v -t u1 "$0" | sed 's/[0-9][0-9]*/&,/g'
  echo '};'
  echo 'const struct bytes openapi_document = {(const char *)text, sizeof text};'
'''

sources += custom_target(
  'OpenAPI document',
  input: 'openapi.json',
  output: 'openapi_document.c',
  command: ['sh', '-ec', embed_openapi, '@INPUT@'],
  capture: true,
)
