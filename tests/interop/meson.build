interop_sources = []
interop_deps = [test_support_dep]
have_dlpack = cpp.has_header('dlpack/dlpack.h', required: get_option('tests'))
if have_dlpack
  interop_sources += 'dlpack.cpp'
endif
eigen_dep = dependency('eigen3', required: get_option('tests'), method: 'pkg-config', include_type: 'system')
if eigen_dep.found()
  interop_sources += 'eigen.cpp'
  interop_deps += eigen_dep
endif
if opencv_dep.found()
  interop_sources += 'opencv.cpp'
  interop_deps += opencv_dep
elif get_option('tests').enabled()
  error('The interop tests need OpenCV')
endif
summary('interop tests', interop_sources)

if interop_sources.length() > 0
  test(
    'interop',
    executable('test-interop', interop_sources, dependencies: interop_deps, override_options: as_one_file),
    suite: 'interop',
  )
endif

# Python can load neither a sanitized library nor one for another machine.
if have_dlpack and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test(
    'dlpack with NumPy',
    import('python').find_installation(),
    args: [files('numpy_exchange.py'), shared_module('exchange', 'exchange.cpp', dependencies: sinter_separate_dep)],
    suite: 'interop',
  )
endif
