# Needs a little over 2 GiB of memory, so it runs alone.
test('large', executable('test-large', 'large.cpp', dependencies: test_support_dep), suite: 'large', is_parallel: false)
