# `run` starts this and the conformance runner.
executable(
  'sinter-report',
  files('main.cpp', 'times.cpp', '../../bench/harness/timing.cpp'),
  cpp_args: '-DHAS_MATMUL=@0@'.format(have_linalg),
  include_directories: include_directories('../../bench'),
  dependencies: test_values_dep,
  override_options: as_one_file,
  build_by_default: false,
)
