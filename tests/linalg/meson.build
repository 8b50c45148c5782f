if not have_linalg
  subdir_done()
endif

linalg_test_deps = [sinter_separate_dep, sinter_linalg_dep]
if have_opencl
  linalg_test_deps += declare_dependency(
    link_whole: static_library('no-binaries', 'no_binaries.cpp', dependencies: sinter_dep),
    dependencies: dl_dep,
  )
endif

test_linalg = executable('test-linalg', 'matmul.cpp', dependencies: [test_support_dep, linalg_test_deps])
test('linalg', test_linalg, suite: 'linalg')

json_dep = dependency('nlohmann_json', include_type: 'system')
test(
  'trace',
  executable('test-trace', 'trace.cpp', dependencies: [test_support_dep, linalg_test_deps, json_dep]),
  suite: 'linalg',
)

# Late, so that its kernels are usually in PoCL's cache by then.
test(
  'first-calls',
  executable('test-first-calls', 'first_calls.cpp', dependencies: linalg_test_deps),
  suite: 'linalg',
  priority: -1,
)
