project(
  'sinter',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'optimization=2', 'debug=false', 'pkgconfig.relocatable=true'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

openmp_dep = dependency('openmp', required: get_option('openmp'))
dl_dep = cpp.find_library('dl', required: false)
core_deps = [openmp_dep, dependency('threads')]
linalg_deps = [dependency('openblas', 'cblas', required: get_option('linalg'), method: 'pkg-config')]

have_opencl = get_option('opencl')
if have_opencl
  sinter_args = ['-DCL_TARGET_OPENCL_VERSION=120']
  # Meson's search can miss a Boost that has headers and no libraries, which is all that Sinter needs.
  boost_dep = dependency('boost', required: false, include_type: 'system')
  cpp.has_header('boost/compute.hpp', dependencies: boost_dep, required: true)
  # Sinter loads the library itself. Where there is one, it is passed on for programs that call OpenCL too, and Meson has
  # the linker drop it from all others.
  opencl_dep = dependency('OpenCL', required: false, include_type: 'system')
  cpp.has_header(host_machine.system() == 'darwin' ? 'OpenCL/cl.h' : 'CL/cl.h', dependencies: opencl_dep, required: true)
  core_deps += [opencl_dep, boost_dep, dl_dep]
  linalg_deps += dependency('clblast', required: get_option('linalg'), method: 'pkg-config')
else
  sinter_args = ['-DSINTER_NO_OPENCL']
endif

have_gles = get_option('gles')
if have_gles
  sinter_args += '-DSINTER_GLES'
  # Sinter loads the libraries itself, so it needs only their headers.
  foreach module, header : {'egl': 'EGL/egl.h', 'glesv2': 'GLES3/gl31.h'}
    headers_dep = dependency(module, required: false, include_type: 'system').partial_dependency(compile_args: true)
    cpp.has_header(header, dependencies: headers_dep, required: true)
    core_deps += headers_dep
  endforeach
  core_deps += dl_dep
endif

have_linalg = true
foreach linalg_dep : linalg_deps
  have_linalg = have_linalg and linalg_dep.found()
endforeach

# The instruction set is the choice of whoever builds the program, so it is never exported or imposed on a parent.
march = get_option('march')
if march == 'auto'
  builds_for_this_x86 = host_machine.cpu_family() == 'x86_64' and not meson.is_cross_build()
  march = builds_for_this_x86 and not meson.is_subproject() ? 'native' : ''
endif
march_args = march == '' ? [] : ['-march=' + march]
if march == 'native' and not meson.is_subproject()
  march_args += '-DSINTER_DETAIL_RUNS_WHERE_BUILT'
endif
add_project_arguments(march_args, language: 'cpp')

sinter_dep = declare_dependency(
  include_directories: include_directories('include', 'codegen'),
  compile_args: sinter_args,
  dependencies: core_deps,
)
meson.override_dependency('sinter', sinter_dep)

# The library is built only if something links it, which may be a shared library.
sinter_separate_dep = declare_dependency(
  compile_args: '-DSINTER_SEPARATE_COMPILATION',
  dependencies: sinter_dep,
  link_with: static_library(
    'sinter',
    'packaging/implementation.cpp',
    cpp_args: '-DSINTER_SEPARATE_COMPILATION',
    dependencies: sinter_dep,
    pic: true,
    override_options: ['cpp_std=c++20'],
    build_by_default: false,
  ),
)
meson.override_dependency('sinter-separate', sinter_separate_dep)

sinter_linalg_dep = dependency('', required: false)
if have_linalg
  sinter_linalg_dep = declare_dependency(dependencies: [sinter_dep, linalg_deps])
  meson.override_dependency('sinter-linalg', sinter_linalg_dep)
endif

subdir('packaging')

wants_tests = get_option('tests').disable_auto_if(meson.is_subproject()).allowed()

# For tests, benchmarks and examples. Debian's modules have no pkg-config file unless all of them are installed.
opencv_dep = dependency('', required: false)
if wants_tests or get_option('bench') or get_option('examples')
  opencv_dep = dependency('opencv4', required: false, method: 'pkg-config', include_type: 'system')
  opencv_imgproc = cpp.find_library('opencv_imgproc', required: false)
  if not opencv_dep.found() and opencv_imgproc.found()
    opencv_dep = declare_dependency(
      compile_args: '-isystem/usr/include/opencv4',
      dependencies: [cpp.find_library('opencv_core'), opencv_imgproc],
    )
  endif
endif

catch2_dep = dependency('', required: false)
if wants_tests
  catch2_dep = dependency('catch2', required: get_option('tests'), include_type: 'system')
endif
if catch2_dep.found()
  subdir('tests')
endif
foreach folder : ['bench', 'examples']
  if get_option(folder) and fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach

summary(
  {
    'OpenCL': have_opencl,
    'OpenGL ES': have_gles,
    'OpenMP': openmp_dep.found(),
    'matmul': have_linalg,
    'tests': catch2_dep.found(),
  },
  bool_yn: true,
)
