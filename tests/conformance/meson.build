runner_deps = [test_values_dep, sinter_linalg_dep, dependency('nlohmann_json', include_type: 'system')]
runner = static_library(
  'conformance',
  files(
    'cameras.cpp',
    'case.cpp',
    'elementwise.cpp',
    'main.cpp',
    'selection.cpp',
    'statistics.cpp',
    'warps.cpp',
    'windows.cpp',
  ),
  have_linalg ? 'matmul.cpp' : 'no_matmul.cpp',
  dependencies: runner_deps,
  override_options: as_one_file,
)
conformance = executable('sinter-conformance', link_whole: runner, dependencies: runner_deps)

case_folders = []
foreach folder : ['acl', 'opencv', 'pytorch', 'vision'] + (have_linalg ? ['pytorch_matmul'] : [])
  case_folders += meson.current_source_dir() / 'cases' / folder
endforeach
selection_folder = meson.current_source_dir() / 'cases' / 'selection'
test(
  'conformance-cpu',
  conformance,
  args: [case_folders, selection_folder],
  env: {'SINTER_DEVICE': 'cpu'},
  suite: 'conformance',
)

if have_opencl
  test(
    'conformance-opencl',
    executable(
      'test-conformance',
      '../linalg/no_binaries.cpp',
      link_whole: runner,
      dependencies: [runner_deps, dl_dep],
    ),
    args: is_sanitized ? meson.current_source_dir() / 'cases' / 'vision' : case_folders,
    env: {'SINTER_DEVICE': 'opencl'},
    suite: 'conformance',
  )
  # These kernels share local memory and write where their data say, so oclgrind checks them for races too.
  test(
    'conformance-selection-opencl',
    conformance,
    args: selection_folder,
    env: {'SINTER_DEVICE': 'opencl'},
    suite: ['conformance', 'oclgrind', 'slow'],
  )
endif
