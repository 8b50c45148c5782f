codegen_tests = files('emitter.cpp', 'passes.cpp', 'rows.cpp', 'scheduler.cpp')
test('codegen', executable('test-codegen', codegen_tests, dependencies: test_support_dep, override_options: as_one_file), suite: 'codegen')
if have_opencl
  test('tuner', executable('test-tuner', 'tuner.cpp', dependencies: test_values_dep), suite: 'codegen')
endif
