test('codegen', executable('test-codegen', 'codegen.cpp', dependencies: test_support_dep), suite: 'codegen')
if have_opencl
  test('tuner', executable('test-tuner', 'tuner.cpp', dependencies: test_values_dep), suite: 'codegen')
endif
