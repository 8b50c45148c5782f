# The manual shows OpenCL, matmul and every interop header, so it compiles only where all of them are present.
docs_eigen_dep = dependency('eigen3', required: false, method: 'pkg-config', include_type: 'system')
if not (have_opencl and have_linalg and opencv_dep.found() and docs_eigen_dep.found() and cpp.has_header('dlpack/dlpack.h'))
  warning('The code in the manual is not tested: that needs OpenCL, matmul, OpenCV, Eigen and DLPack')
  subdir_done()
endif

docs_flags = ['-USINTER_NO_OPENCL', sinter_args]
docs_flags += '-isystem' + docs_eigen_dep.get_variable('prefix') / 'include/eigen3'
docs_flags += '-isystem' + opencv_dep.get_variable(pkgconfig: 'includedir', default_value: '/usr/include/opencv4')
test(
  'docs',
  import('python').find_installation(),
  args: [files('compile.py'), meson.project_source_root(), syntax_check, docs_flags],
  suite: 'docs',
)
