property = executable(
  'sinter-property',
  files(
    'colour_steps.cpp',
    'elementwise_steps.cpp',
    'gather_steps.cpp',
    'graph.cpp',
    'images.cpp',
    'main.cpp',
    'reduction_steps.cpp',
    'reference.cpp',
    'reference_colour.cpp',
    'reference_gathers.cpp',
    'reference_selection.cpp',
    'reference_warps.cpp',
    'reference_windows.cpp',
    'reuse_steps.cpp',
    'selection_steps.cpp',
    'shape_steps.cpp',
    'warp_steps.cpp',
    'window_steps.cpp',
  ) + (have_opencl ? files('variation.cpp') : []),
  dependencies: sinter_separate_dep,
  # Optimizing its many loops would take far longer than running them.
  override_options: ['optimization=0'],
)

test('property on the CPU', property, args: ['--cases', '2000'], env: {'SINTER_DEVICE': 'cpu'}, suite: 'property')
test(
  'property on several threads',
  property,
  args: ['--cases', '160', '--elements', '1000000'],
  env: {'SINTER_DEVICE': 'cpu'},
  suite: 'property',
)
if have_opencl
  # Under oclgrind this reaches the schedules of a GPU.
  test(
    'every kind of schedule',
    property,
    args: ['--cover', '3', '--cases', '20000', '--elements', '16384'],
    env: {'SINTER_DEVICE': 'opencl'},
    suite: ['property', 'oclgrind'],
  )
endif
