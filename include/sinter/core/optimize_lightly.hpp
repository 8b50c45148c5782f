// Has the compiler spend less time on the functions that are defined from here to core/restore_optimization.hpp, which
// then take up to 1.5 times as long to run. It is for code that runs once for each device, kernel or new statement.
// Arithmetic keeps its meaning. Neither header has an include guard.
//
// Include all other headers first: their functions would be slowed too, and no longer inlined into the user's code.
// tests/runtime/light_regions checks that.

#if defined(__OPTIMIZE__) && defined(__clang__)
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#elif defined(__OPTIMIZE__)
// -Os, without its costliest passes. Under -Og or -O0, g++ would inline nothing from other headers, and compiling all
// those small functions by themselves takes longer than is saved.
#pragma GCC push_options
#pragma GCC optimize("Os", "no-inline-functions-called-once", "no-partial-inlining", "no-expensive-optimizations")
#pragma GCC optimize("no-ipa-cp", "no-ipa-sra", "no-ipa-icf", "no-ipa-modref", "no-tree-pta", "no-tree-pre")
#pragma GCC optimize("no-code-hoisting", "no-tree-vrp", "no-tree-dominator-opts", "no-thread-jumps", "no-tree-dse")
#pragma GCC optimize("no-tree-loop-optimize", "no-tree-slp-vectorize", "no-gcse", "no-rerun-cse-after-loop", "no-dse")
#pragma GCC optimize("no-crossjumping", "no-forward-propagate", "no-schedule-insns2", "no-peephole2")
#endif
