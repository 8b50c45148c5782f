conformance = executable(
  'sinter-conformance',
  files('case.cpp', 'elementwise.cpp', 'main.cpp', 'resize.cpp', 'statistics.cpp'),
  have_linalg ? 'matmul.cpp' : 'no_matmul.cpp',
  dependencies: [test_values_dep, sinter_linalg_dep, dependency('nlohmann_json', include_type: 'system')],
)

case_folders = []
foreach folder : ['acl', 'opencv', 'pytorch'] + (have_linalg ? ['pytorch_matmul'] : [])
  case_folders += meson.current_source_dir() / 'cases' / folder
endforeach
foreach device : have_opencl ? ['cpu', 'opencl'] : ['cpu']
  test('conformance-' + device, conformance, args: case_folders, env: {'SINTER_DEVICE': device}, suite: 'conformance')
endforeach
