args = common_args + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma']
foreach name, source : kernels
  py.extension_module(name, source, c_args: args, subdir: 'vfr/_ext/avx512', kwargs: extension)
endforeach
