foreach root : ['include', 'codegen']
  install_subdir(meson.project_source_root() / root / 'sinter', install_dir: get_option('includedir'))
endforeach
install_data(meson.project_source_root() / 'LICENSE', install_dir: get_option('datadir') / 'doc/sinter')
install_data('gdb/sinter_gdb.py', 'implementation.cpp', install_dir: get_option('datadir') / 'sinter')

pkgconfig = import('pkgconfig')
pkgconfig_dir = get_option('datadir') / 'pkgconfig'
thread_flags = openmp_dep.found() ? ['-pthread', '-fopenmp'] : ['-pthread']
loader_flags = (have_opencl or have_gles) and dl_dep.found() ? ['-ldl'] : []
opencl_flags = []
opencl_packages = []
if have_opencl and opencl_dep.type_name() == 'pkgconfig'
  # A program that does not call OpenCL itself must not come to need its library to start.
  opencl_flags += [
    '-L' + opencl_dep.get_variable('libdir', default_value: get_option('prefix') / get_option('libdir')),
    '-Wl,--push-state,--as-needed',
    '-lOpenCL',
    '-Wl,--pop-state',
  ]
  opencl_packages += 'OpenCL'
endif
pkgconfig.generate(
  name: 'sinter',
  description: 'Tensor expressions fused into one GPU kernel or SIMD loop',
  requires_private: opencl_packages,
  extra_cflags: sinter_args + thread_flags,
  libraries: thread_flags + loader_flags + opencl_flags,
  variables: {'implementation': '${datadir}/sinter/implementation.cpp'},
  install_dir: pkgconfig_dir,
)
if have_linalg
  pkgconfig.generate(
    name: 'sinter-linalg',
    description: 'Sinter with matmul',
    requires: ['sinter'] + linalg_deps + opencl_packages,
    install_dir: pkgconfig_dir,
  )
endif

# The package finds the headers from its own place, so the installed tree can be moved.
cmake_dir = get_option('datadir') / 'cmake/sinter'
cmake_dir_to_prefix = '.'
foreach component : cmake_dir.split('/')
  cmake_dir_to_prefix = cmake_dir_to_prefix / '..'
endforeach
cmake_values = {
  'VERSION': meson.project_version(),
  'INCLUDE_DIR': (fs.is_absolute(cmake_dir) ? get_option('prefix') : cmake_dir_to_prefix) / get_option('includedir'),
  'OPENCL': have_opencl ? 'ON' : 'OFF',
  'GLES': have_gles ? 'ON' : 'OFF',
  'OPENMP': openmp_dep.found() ? 'ON' : 'OFF',
}
foreach name : ['sinter-config.cmake', 'sinter-config-version.cmake']
  configure_file(input: 'cmake' / name + '.in', output: name, configuration: cmake_values, install_dir: cmake_dir)
endforeach
install_data('cmake/sinter-targets.cmake', install_dir: cmake_dir)
