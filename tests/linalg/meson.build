if not have_linalg
  subdir_done()
endif

# Late, so that the conformance run has usually put CLBlast's kernels in PoCL's cache by then.
test(
  'linalg',
  executable('test-linalg', 'matmul.cpp', dependencies: [test_support_dep, sinter_linalg_dep]),
  suite: 'linalg',
  priority: -1,
)
test(
  'first-calls',
  executable('test-first-calls', 'first_calls.cpp', dependencies: [sinter_separate_dep, sinter_linalg_dep]),
  suite: 'linalg',
  priority: -2,
)
