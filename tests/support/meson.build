tests_include = include_directories('..')

# Seeded data and comparison, for programs that have their own main.
test_values_dep = declare_dependency(
  include_directories: tests_include,
  dependencies: sinter_separate_dep,
  link_with: static_library('test-values', 'values.cpp', dependencies: sinter_separate_dep),
)

# Catch2 2's runner is slow to compile, above all with optimization. Debian ships it built.
catch_main = dependency('', required: false)
if catch2_dep.version().version_compare('<3') and not meson.is_cross_build()
  catch_main = cpp.find_library('Catch2WithMain', required: false)
endif

test_support_dep = declare_dependency(
  dependencies: [catch2_dep, catch_main, test_values_dep],
  link_with: static_library(
    'test-support',
    catch_main.found() ? files('support.cpp') : files('main.cpp', 'support.cpp'),
    dependencies: [catch2_dep, test_values_dep],
    override_options: ['optimization=0', 'unity=off'],
  ),
)
