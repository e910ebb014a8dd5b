args = common_args + ['-mavx2', '-mfma']
foreach name, source : kernels
  py.extension_module(name, source, c_args: args, subdir: 'vfr/_ext/avx2', kwargs: extension)
endforeach
