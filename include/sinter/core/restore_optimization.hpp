// Undoes core/optimize_lightly.hpp.
#if defined(__OPTIMIZE__) && defined(__clang__)
#pragma clang attribute pop
#elif defined(__OPTIMIZE__)
#pragma GCC pop_options
#endif
