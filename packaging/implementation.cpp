// The one source file that compiles Sinter's non-template parts under SINTER_SEPARATE_COMPILATION.
#include <sinter/implementation.hpp>
