# With clang: ninja tests/fuzz/fuzz-npy, then run it on an empty folder followed by tests/io/files.
# Other compilers only check that the targets still compile.
fuzz_args = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
foreach target : ['cache', 'npy']
  if cpp.get_id() == 'clang'
    executable(
      'fuzz-' + target,
      target + '.cpp',
      cpp_args: fuzz_args,
      link_args: fuzz_args,
      dependencies: sinter_dep,
      build_by_default: false,
    )
  else
    static_library('fuzz-' + target, target + '.cpp', dependencies: sinter_dep)
  endif
endforeach
