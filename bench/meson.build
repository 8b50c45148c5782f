# run.py builds the one program that its options need.
bench_dep = declare_dependency(include_directories: include_directories('.'), dependencies: dependency('openmp'))

harness = static_library(
  'harness',
  files(
    'harness/array.cpp',
    'harness/detections.cpp',
    'harness/options.cpp',
    'harness/problem.cpp',
    'harness/reference.cpp',
    'harness/report.cpp',
    'harness/scene.cpp',
    'harness/selection_reference.cpp',
    'harness/timing.cpp',
    'harness/vision_reference.cpp',
    'harness/wider_reference.cpp',
    'sweep/cases.cpp',
    'sweep/sweep.cpp',
    'vision/rows.cpp',
    'wider/rows.cpp',
    'workloads/comparison.cpp',
    'workloads/contest.cpp',
    'workloads/first_call.cpp',
    'workloads/workloads.cpp',
  ),
  dependencies: [bench_dep, dependency('nlohmann_json', include_type: 'system')],
)
program_deps = [declare_dependency(link_with: harness), bench_dep, sinter_separate_dep]

# Sinter's side of each suite, which every change to the library compiles again.
solver_deps = [bench_dep, sinter_separate_dep]
core_solver = static_library('core_solver', 'workloads/fused.cpp', dependencies: solver_deps)
unfused_solver = static_library('unfused_solver', 'workloads/unfused.cpp', dependencies: solver_deps)
wider_solver = static_library('wider_solver', 'wider/expressions.cpp', dependencies: solver_deps)
vision_solver = static_library('vision_solver', 'vision/expressions.cpp', dependencies: solver_deps)
selection_solver = static_library('selection_solver', 'vision/selection.cpp', dependencies: solver_deps)

assert(opencv_dep.found(), 'the benchmarks need the core and imgproc modules of OpenCV')
eigen_dep = dependency('eigen3', include_type: 'system')

peers = {
  'cpu': {
    'decode_by_hand': [],
    'eigen_rows': eigen_dep,
    'eigen_tensor': eigen_dep,
    'memcpy': [],
    'onednn': cpp.find_library('dnnl'),
    'opencv': opencv_dep,
    'opencv_vision': opencv_dep,
    'standard_library': [],
    'xnnpack': [cpp.find_library('XNNPACK'), cpp.find_library('pthreadpool')],
    'xtensor': [dependency('xtensor', include_type: 'system'), dependency('xsimd', include_type: 'system')],
  },
}
if have_opencl
  # A static CLBlast, where there is one, lets the program be copied to a machine that has only a GPU driver.
  peers += {'opencl': {'compute_clblast': [dependency('clblast', static: true), sinter_dep], 'device_copy': sinter_dep}}
endif

# Peers get -O3, which makes xtensor many times faster. g++ 12 warns falsely about its own AVX-512 intrinsics in Eigen.
peer_args = ['-DNDEBUG'] + cpp.get_supported_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized')
foreach device, device_peers : peers
  libraries = []
  foreach name, peer_deps : device_peers
    libraries += static_library(
      name,
      'peers' / name + '.cpp',
      cpp_args: peer_args,
      dependencies: [bench_dep, peer_deps],
      override_options: ['optimization=3'],
    )
  endforeach
  # One program has every suite, and quicker ones to build have the wider suite, the vision suite or its selection rows.
  vision_solvers = [vision_solver, selection_solver]
  all_solvers = [core_solver, wider_solver] + vision_solvers + (device == 'cpu' ? [] : [unfused_solver])
  programs = {'': all_solvers, '-wider': [wider_solver], '-vision': vision_solvers, '-selection': [selection_solver]}
  foreach suffix, solvers : programs
    executable(
      (device == 'cpu' ? 'sinter-bench' : 'sinter-bench-opencl') + suffix,
      'workloads' / device + '_main.cpp',
      dependencies: program_deps,
      link_with: libraries,
      link_whole: solvers,
    )
  endforeach
endforeach

executable('sinter-sweep', 'sweep/main.cpp', dependencies: program_deps)
executable('sinter-threads', 'threads/main.cpp', dependencies: program_deps)
executable('sinter-statements', 'statements/chains.cpp', 'statements/main.cpp', dependencies: program_deps)
executable('sinter-chains', 'chains/chain.cpp', 'chains/main.cpp', 'chains/steps.cpp', dependencies: program_deps)
executable('sinter-default-device', 'default_device.cpp', dependencies: [bench_dep, sinter_separate_dep])
# neon_count.py cross-builds this file itself. Here it is compiled so that warnings and the linter reach it.
executable(
  'sinter-count-rows',
  'neon/main.cpp',
  dependencies: program_deps,
  link_with: [vision_solver, selection_solver],
)
