test(
  'io',
  executable(
    'test-io',
    'npy.cpp',
    cpp_args: '-DSINTER_NPY_FILES="@0@"'.format(meson.current_source_dir() / 'files'),
    dependencies: test_support_dep,
  ),
  suite: 'io',
)

if not meson.is_cross_build()
  debugged = executable(
    'debugged',
    'debugged.cpp',
    # The library is built without -g, so this file must describe the classes that it would.
    cpp_args: ['-g', cpp.get_id() == 'gcc' ? '-femit-class-debug-always' : '-fstandalone-debug'],
    dependencies: sinter_separate_dep,
    override_options: ['optimization=0', 'unity=off'],
  )
  test(
    'gdb printer',
    import('python').find_installation(),
    args: [files('gdb_printer.py', '../../packaging/gdb/sinter_gdb.py'), debugged, have_opencl ? ['opencl'] : []],
    suite: 'io',
  )
endif
