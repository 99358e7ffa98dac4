# What `meson install` puts beside the binary.
prefix = get_option('prefix')
documentation = get_option('datadir') / 'doc' / 'tidings'

configure_file(
  input: 'tidings.service.in',
  output: 'tidings.service',
  configuration: {'bindir': prefix / get_option('bindir'), 'sysconfdir': prefix / get_option('sysconfdir')},
  install_dir: get_option('systemd_unit_dir'),
)
meson.add_install_script(
  'install-config',
  files('tidings.conf'),
  prefix / get_option('sysconfdir') / 'tidings' / 'tidings.conf',
)
install_data('browser/tidings-browser', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_man('man/tidings.1', 'man/tidings-browser.1', 'man/tidings.conf.5')
install_data('alerts.yml', install_dir: documentation / 'examples')
install_data(meson.project_source_root() / 'README.md', install_dir: documentation)
install_data(meson.project_source_root() / 'CHANGELOG.md', install_dir: documentation)
install_subdir(meson.project_source_root() / 'docs', install_dir: documentation)
