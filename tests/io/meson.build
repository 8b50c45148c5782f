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
