references = static_library(
  'references',
  files('../operators/reference.cpp', '../operators/selection_reference.cpp'),
  dependencies: test_support_dep,
  override_options: as_one_file,
)

test_threads = executable(
  'test-threads',
  files('selection_threads.cpp', 'sharing.cpp', 'threads.cpp'),
  dependencies: test_support_dep,
  link_with: references,
  override_options: as_one_file,
)
test('threads', test_threads, suite: ['runtime', 'threads'])

runtime_sources = files(
  'allocation_count.cpp',
  'growth.cpp',
  'plan_cache.cpp',
  'plans.cpp',
  'pool.cpp',
  'selection_plans.cpp',
)
runtime_programs = []
fake_driver = []
if have_opencl
  fake_driver = static_library('fake-driver', 'fake_driver.cpp', dependencies: sinter_dep)
  runtime_sources += files(
    'disk_cache.cpp',
    'families.cpp',
    'faults.cpp',
    'group_sizes.cpp',
    'interop.cpp',
    'overlapping_maps.cpp',
    'weak_devices.cpp',
  )
endif

# These start other programs, which an emulator would have to be put in front of.
if not meson.is_cross_build()
  scenario = static_library('scenario', 'scenario.cpp', dependencies: sinter_separate_dep)
  runtime_programs = [
    executable(
      'scenario',
      have_gles ? ['fake_renderer.cpp'] : [],
      dependencies: [sinter_separate_dep, dl_dep],
      link_whole: [scenario, fake_driver],
      export_dynamic: true,
    ),
    executable('plain-scenario', dependencies: sinter_separate_dep, link_whole: scenario),
    shared_module('pixel-library', 'pixel_library.cpp', dependencies: dl_dep, name_prefix: ''),
    executable('plugin-host', 'plugin_host.cpp', dependencies: dl_dep),
    executable('lifetime', 'lifetime.cpp', dependencies: [sinter_separate_dep, dl_dep], export_dynamic: true),
    shared_module(
      'plugin',
      'plugin.cpp',
      dependencies: sinter_separate_dep,
      name_prefix: '',
      gnu_symbol_visibility: 'hidden',
    ),
  ]
  # These leave Sinter's implementation to the program that loads them.
  foreach number : ['1', '2']
    runtime_programs += shared_module(
      'operator-' + number,
      'operator_plugin.cpp',
      cpp_args: ['-DPLUGIN_NUMBER=' + number, cpp.get_supported_arguments('-fno-gnu-unique')],
      dependencies: sinter_separate_dep.partial_dependency(compile_args: true, includes: true),
      name_prefix: '',
    )
  endforeach
  runtime_sources += files('processes.cpp')
  test(
    'switches',
    find_program('bash'),
    args: [files('switches'), meson.project_source_root(), cpp.cmd_array()],
    suite: 'runtime',
  )
endif

test(
  'light-regions',
  find_program('bash'),
  args: [
    files('light_regions'),
    meson.project_source_root(),
    cpp.cmd_array(),
    get_option('cpp_args'),
    sinter_args,
  ],
  suite: 'runtime',
)

test_runtime = executable(
  'test-runtime',
  runtime_sources,
  cpp_args: '-DUNDER_ADDRESS_SANITIZER=@0@'.format(get_option('b_sanitize').contains('address')),
  dependencies: [test_support_dep, dl_dep, dependency('nlohmann_json', include_type: 'system')],
  link_whole: fake_driver,
  link_with: references,
  override_options: as_one_file,
)
test('runtime', test_runtime, depends: runtime_programs, suite: 'runtime')

# The same promises hold there.
if have_gles
  test('threads-gles', test_threads, env: {'SINTER_DEVICE': 'gles'}, suite: ['gles', 'threads'])
  test(
    'runtime-gles',
    test_runtime,
    args: '[plan],[pool],[trace],[exit]~[threads]',
    env: {'SINTER_DEVICE': 'gles'},
    depends: runtime_programs,
    suite: ['gles', 'slow'],
  )
endif
