# Every .pyx here but cpu.pyx is a kernel, compiled once for each CPU level into the folder of that name.
kernels = run_command(
  py,
  '-c', 'import glob; print(*sorted(name[:-4] for name in glob.glob("*.pyx", root_dir=r"@0@")))'.format(
    meson.current_source_dir(),
  ),
  check: true,
).stdout().split()

cython_args = [
  '-Xboundscheck=' + get_option('boundscheck').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
]

sources = {}
foreach kernel : kernels
  py.install_sources(kernel + '.pyi', subdir: 'vfr/_ext')
  if kernel != 'cpu'
    sources += {kernel: files(kernel + '.pyx')}
  endif
endforeach
py.install_sources('__init__.py', subdir: 'vfr/_ext')
py.extension_module('cpu', 'cpu.pyx', limited_api: '3.11', install: true, subdir: 'vfr/_ext')

cc = meson.get_compiler('c')
# Without contraction every level rounds alike, so results do not depend on the CPU.
common_args = cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math')

subdir('baseline')
# The same condition as in cpu.pyx.
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc'
  subdir('avx2')
  subdir('avx512')
endif
