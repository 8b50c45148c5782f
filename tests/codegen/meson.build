codegen_tests = files('emitter.cpp', 'passes.cpp', 'rows.cpp', 'scheduler.cpp')
test('codegen', executable('test-codegen', codegen_tests, dependencies: test_support_dep, override_options: as_one_file), suite: 'codegen')
if have_opencl
  test_tuner = executable('test-tuner', 'tuner.cpp', dependencies: test_values_dep)
  test('tuner', test_tuner, env: {'SINTER_DEVICE': 'opencl'}, suite: 'codegen')
endif
