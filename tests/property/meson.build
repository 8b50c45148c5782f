steps = static_library(
  'steps',
  files(
    'colour_steps.cpp',
    'elementwise_steps.cpp',
    'gather_steps.cpp',
    'images.cpp',
    'main.cpp',
    'reduction_steps.cpp',
    'reuse_steps.cpp',
    'selection_steps.cpp',
    'shape_steps.cpp',
    'warp_steps.cpp',
    'window_steps.cpp',
  ) + (have_opencl or have_gles ? files('variation.cpp') : []),
  dependencies: sinter_separate_dep,
  # Optimizing their many loops would take far longer than running them.
  override_options: as_one_file + ['optimization=0'],
)

# Most of a run goes into drawing data and interpreting it, so these files are optimized. They are linked before the
# steps, since the linker keeps the first copy of a template that both use, such as std::vector's.
property = executable(
  'sinter-property',
  files(
    'graph.cpp',
    'reference.cpp',
    'reference_colour.cpp',
    'reference_gathers.cpp',
    'reference_selection.cpp',
    'reference_warps.cpp',
    'reference_windows.cpp',
  ),
  # The interpreter's arithmetic is plain: it rounds after each operation.
  cpp_args: '-ffp-contract=off',
  dependencies: sinter_separate_dep,
  link_whole: steps,
  override_options: as_one_file + ['optimization=1'],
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
    suite: ['property', 'oclgrind', 'slow'],
  )
endif
