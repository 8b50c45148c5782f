# Only a build with no -march has every instruction set. `.ci/run targets` makes one, and runs other suites on each too.
name = executable('cpu-name', 'name.cpp', dependencies: sinter_separate_dep, override_options: ['optimization=0'])
test('a mistyped SINTER_CPU', name, args: 'SINTER_CPU is \'avx\', but must be', env: {'SINTER_CPU': 'avx'}, suite: 'targets')

if host_machine.cpu_family() == 'x86_64' and march == ''
  test('the baseline', name, args: 'CPU (baseline)', env: {'SINTER_CPU': 'baseline'}, suite: 'targets')

  test(
    'prefetches survive the optimizer',
    find_program('bash'),
    args: [files('prefetches'), meson.project_source_root(), cpp.cmd_array()],
    suite: 'targets',
  )

  # Where nothing is inlined, packs pass between functions that are compiled for different instruction sets.
  unoptimized = static_library(
    'unoptimized',
    'with_plain_flags.cpp',
    dependencies: sinter_separate_dep,
    override_options: ['optimization=0'],
  )
  native = static_library('native', 'with_march.cpp', cpp_args: '-march=native', dependencies: sinter_separate_dep)
  # The linker keeps the first copy of what both have.
  foreach order, libraries : {'plain': [unoptimized, native], 'native': [native, unoptimized]}
    program = executable('mixed-' + order, 'mixed_flags.cpp', dependencies: sinter_separate_dep, link_whole: libraries)
    foreach cap : ['baseline', 'sse4', 'avx2', 'avx512']
      test(f'mixed flags, @order@ first, on @cap@', program, env: {'SINTER_CPU': cap}, suite: 'targets')
    endforeach
  endforeach
else
  # This lets the linter reach them.
  static_library(
    'mixed',
    files('mixed_flags.cpp', 'with_march.cpp', 'with_plain_flags.cpp'),
    dependencies: sinter_separate_dep,
    build_by_default: false,
  )
endif
