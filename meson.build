project(
  'tidings',
  'c',
  version: '1.2.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c17', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DTIDINGS_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wwrite-strings',
  language: 'c',
)

libraries = [dependency('threads'), cc.find_library('m'), cc.find_library('dl', required: false)]
foreach name : [
  'gnutls',
  'jansson',
  'libbrotlidec',
  'libcrypto',
  'libcurl',
  'libidn2',
  'liblz4',
  'libmicrohttpd',
  'libssl',
  'libutf8proc',
  'libxml-2.0',
  'libxxhash',
  'libzstd',
  'lmdb',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach

# Each folder adds its files to `sources`, and includes only the folders before it.
sources = []
foreach folder : [
  'base',
  'parser',
  'storage',
  'net',
  'cluster',
  'catalog',
  'items',
  'search',
  'delivery',
  'poller',
  'subscriber',
  'server',
  'cli',
]
  subdir(folder)
endforeach

core = declare_dependency(
  link_with: static_library('tidings', sources, dependencies: libraries),
  include_directories: include_directories('.'),
  dependencies: libraries,
)
tidings = executable('tidings', 'cli/main.c', dependencies: core, install: true)

subdir('packaging')

if get_option('tests')
  subdir('tests')
endif
