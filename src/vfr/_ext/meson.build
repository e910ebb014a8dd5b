# Every .pyx here but cpu.pyx is a kernel: translated to C once, then compiled for each CPU level into
# the folder of that name.
names = run_command(
  py,
  '-c', 'import glob, sys; print(*sorted(name[:-4] for name in glob.glob("*.pyx", root_dir=sys.argv[1])))',
  meson.current_source_dir(),
  check: true,
).stdout().split()

cython = [py, '-m', 'cython', '-3', '--fast-fail']
directives = [
  '-Xboundscheck=' + get_option('boundscheck').to_string('True', 'False'),
  '-Xwraparound=False',
  '-Xcdivision=True',
  '-Xinitializedcheck=False',
]

# Cython's memoryview support is five times the size of a kernel, so all modules import one copy of it.
sources = {
  'support': custom_target(
    output: 'support.c',
    # A module enters itself in sys.modules under the name that it was translated with.
    command: [cython, '--module-name=vfr._ext.support', '--generate-shared=@OUTPUT@'],
  ),
}
kernels = {}
foreach name : names
  source = custom_target(
    input: name + '.pyx',
    output: name + '.c',
    command: [cython, directives, '--shared=vfr._ext.support', '@INPUT@', '-o', '@OUTPUT@'],
  )
  if name == 'cpu'
    sources += {name: source}
  else
    kernels += {name: source}
  endif
  py.install_sources(name + '.pyi', subdir: 'vfr/_ext')
endforeach

py.install_sources('__init__.py', subdir: 'vfr/_ext')
extension = {'limited_api': '3.14', 'install': true}
foreach name, source : sources
  py.extension_module(name, source, subdir: 'vfr/_ext', kwargs: extension)
endforeach

cc = meson.get_compiler('c')
# Without contraction every level rounds alike, so results do not depend on the CPU.
common_args = cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math')

subdir('baseline')
# The same condition as in cpu.pyx.
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc'
  subdir('avx2')
  subdir('avx512')
endif
