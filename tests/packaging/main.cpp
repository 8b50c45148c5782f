// A user's program in small. With INCLUDE_TWICE both of its files include Sinter, so a definition that lacks `inline`
// fails to link. That depends on the back ends and the processor, not on the route, so only some routes ask for it.
#include <sinter/version.hpp>

#ifdef INCLUDE_TWICE
#include <sinter/sinter.hpp>
#endif

#ifdef EXPECTED_VERSION
static_assert(SINTER_VERSION == EXPECTED_VERSION, "version.hpp and meson.build disagree");
#endif

bool every_device_computes_correctly();

int main() { return every_device_computes_correctly() ? 0 : 1; }
