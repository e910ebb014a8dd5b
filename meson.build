project(
  'vfr',
  'c',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3',
  default_options: ['buildtype=release'],
)

py = import('python').find_installation(pure: false)

install_subdir(
  'src/vfr',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_ext'],
)
subdir('src/vfr/_ext')
