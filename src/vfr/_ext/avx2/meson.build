foreach kernel, source : sources
  py.extension_module(
    kernel, source, c_args: common_args + ['-mavx2', '-mfma'],
    cython_args: cython_args, limited_api: '3.11', install: true, subdir: 'vfr/_ext/avx2',
  )
endforeach
