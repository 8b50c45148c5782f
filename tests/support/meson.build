tests_include = include_directories('..')

# Seeded data and comparison, for programs that have their own main.
test_values_dep = declare_dependency(
  include_directories: tests_include,
  dependencies: sinter_separate_dep,
  link_with: static_library('test-values', 'values.cpp', dependencies: sinter_separate_dep),
)

# Catch2's runner takes several times as long to compile with optimization, and gains nothing from it.
test_support_dep = declare_dependency(
  dependencies: [catch2_dep, test_values_dep],
  link_with: static_library(
    'test-support',
    files('main.cpp', 'support.cpp'),
    dependencies: [catch2_dep, test_values_dep],
    override_options: ['optimization=0', 'unity=off'],
  ),
)
