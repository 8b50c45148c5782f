property = executable(
  'sinter-property',
  files(
    'elementwise_steps.cpp',
    'gather_steps.cpp',
    'graph.cpp',
    'main.cpp',
    'reduction_steps.cpp',
    'reference.cpp',
    'reference_gathers.cpp',
    'shape_steps.cpp',
  ),
  dependencies: sinter_separate_dep,
)

test('property on the CPU', property, args: ['--cases', '2000'], env: {'SINTER_DEVICE': 'cpu'}, suite: 'property')
if have_opencl
  test('property on OpenCL', property, args: ['--cases', '24'], env: {'SINTER_DEVICE': 'opencl'}, suite: 'property')
endif
