project(
  'vfr',
  'c',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3',
  default_options: ['buildtype=release'],
)

py = import('python').find_installation(pure: false)

# Running from a checkout leaves bytecode there, and install_subdir takes no patterns.
bytecode = run_command(
  py,
  '-c', 'import glob, sys; print(*glob.glob("**/__pycache__", root_dir=sys.argv[1], recursive=True))',
  meson.current_source_dir() / 'src/vfr',
  check: true,
).stdout().split()

install_subdir(
  'src/vfr',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_ext'] + bytecode,
)
subdir('src/vfr/_ext')
