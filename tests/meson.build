# Kernel caches stay in the build folder, so tests neither depend on the user's nor fill them.
test_env = environment({
  'SINTER_CACHE_DIR': meson.current_build_dir() / 'sinter-cache',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
  'MESA_SHADER_CACHE_DIR': meson.current_build_dir() / 'mesa-cache',
  # These spare PoCL a rebuild per work-group size and its vectorizer, which nearly halves its time per kernel.
  'POCL_WORK_GROUP_SPECIALIZATION': '0',
  'POCL_WORK_GROUP_METHOD': 'loops',
})
# The drivers' compilers reserve large blocks. Filling those with junk, as Meson asks, and faulting in small pages would
# double their time. Builds for the CPU alone keep the junk, which shows reads of unset memory.
if have_opencl or have_gles
  test_env.set('MALLOC_PERTURB_', '0')
  test_env.set('GLIBC_TUNABLES', 'glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864')
endif
# The suite `slow` has the tests in which a driver on the CPU compiles kernels by the hundred. It runs when it is named,
# when another of their suites is, or with `--setup everything`.
add_test_setup('default', env: test_env, timeout_multiplier: 120, exclude_suites: 'slow', is_default: true)
add_test_setup('everything', env: test_env, timeout_multiplier: 120)

# A sanitizer watches the host's code only, and makes generating kernels many times slower.
is_sanitized = get_option('b_sanitize') != 'none'

# Compiling a program's files as one parses the headers, and builds the loops that the files share, only once.
as_one_file = ['unity=on', 'unity_size=100']

# For tests that are about what compiles: append a source file.
syntax_check = cpp.cmd_array() + get_option('cpp_args') + march_args + [
  '-std=c++20',
  '-fsyntax-only',
  '-DSINTER_NO_OPENCL',
  '-DSINTER_SEPARATE_COMPILATION',
  '-I' + meson.project_source_root() / 'include',
  '-I' + meson.project_source_root() / 'codegen',
]

foreach suite : ['support', 'report'] + get_option('suites')
  if fs.exists(suite / 'meson.build')
    subdir(suite)
  endif
endforeach

# packaging/run builds these as a project of their own. This target lets the linter reach them.
executable('user', 'packaging/main.cpp', 'packaging/checks.cpp', dependencies: sinter_separate_dep, build_by_default: false)
