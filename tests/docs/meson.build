# The manual shows both GPU back ends, matmul and every interop header, so it compiles only where all are present.
docs_eigen_dep = dependency('eigen3', required: false, method: 'pkg-config', include_type: 'system')
has_other_libraries = opencv_dep.found() and docs_eigen_dep.found() and cpp.has_header('dlpack/dlpack.h')
if not (have_opencl and have_gles and have_linalg and has_other_libraries)
  warning('The code in the manual is not tested: that needs OpenCL, OpenGL ES, matmul, OpenCV, Eigen and DLPack')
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
