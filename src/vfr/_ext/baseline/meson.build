foreach kernel, source : sources
  py.extension_module(
    kernel, source, c_args: common_args,
    cython_args: cython_args, limited_api: '3.11', install: true, subdir: 'vfr/_ext/baseline',
  )
endforeach
