operator_tests = files(
  'assignment.cpp',
  'cameras.cpp',
  'control.cpp',
  'conversions.cpp',
  'cuts.cpp',
  'elementwise.cpp',
  'exact_maths.cpp',
  'extreme_values.cpp',
  'filters.cpp',
  'float_mode.cpp',
  'grid_warps.cpp',
  'hard_inputs.cpp',
  'histograms.cpp',
  'image_reference.cpp',
  'images.cpp',
  'integers.cpp',
  'lazy.cpp',
  'mappings.cpp',
  'moving_select.cpp',
  'nms.cpp',
  'normalization.cpp',
  'recording.cpp',
  'reductions.cpp',
  'reference.cpp',
  'reuse.cpp',
  'rewrites.cpp',
  'scans.cpp',
  'scatters.cpp',
  'selection.cpp',
  'selection_errors.cpp',
  'selection_reference.cpp',
  'sequences.cpp',
  'shapes.cpp',
  'sorting.cpp',
  'tensors.cpp',
  'warps.cpp',
  'windows.cpp',
)

# In two halves, to keep two cores busy, unless the whole build asks for a size of its own.
in_halves = ['unity=on', 'unity_size=@0@'.format((operator_tests.length() + 1) / 2)]
operators = executable(
  'test-operators',
  operator_tests,
  dependencies: test_support_dep,
  override_options: get_option('unity') == 'on' ? [] : in_halves,
)
test('operators', operators, suite: ['operators'] + (have_opencl ? ['slow'] : []))
if have_opencl
  test('operators-cpu', operators, env: {'SINTER_DEVICE': 'cpu'}, suite: 'operators')
  # Under oclgrind these get the plans and the schedules of a GPU.
  test('reuse', operators, args: '[reuse]', env: {'SINTER_DEVICE': 'opencl'}, suite: ['operators', 'oclgrind'])
endif
