operator_tests = files(
  'assignment.cpp',
  'cameras.cpp',
  'control.cpp',
  'conversions.cpp',
  'elementwise.cpp',
  'extreme_values.cpp',
  'filters.cpp',
  'float_mode.cpp',
  'hard_inputs.cpp',
  'image_reference.cpp',
  'images.cpp',
  'integers.cpp',
  'normalization.cpp',
  'reductions.cpp',
  'reference.cpp',
  'rewrites.cpp',
  'shapes.cpp',
  'tensors.cpp',
  'warps.cpp',
  'windows.cpp',
)

# Compiling several files as one parses the headers, and builds the loops that they share, fewer times.
test(
  'operators',
  executable(
    'test-operators',
    operator_tests,
    dependencies: test_support_dep,
    override_options: ['unity=on', 'unity_size=8'],
  ),
  suite: 'operators',
)
