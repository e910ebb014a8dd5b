args = common_args
foreach name, source : kernels
  py.extension_module(name, source, c_args: args, subdir: 'vfr/_ext/baseline', kwargs: extension)
endforeach
