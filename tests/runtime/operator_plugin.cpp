// A plug-in with an operator of its own. It is built twice, so that the two have their data at the same addresses but
// not their code.
#include <sinter/sinter.hpp>

#if PLUGIN_NUMBER == 2
asm(".text\n.skip 128");
#endif

extern "C" float apply_operator(const sinter::Tensor<float>& x) {
  constexpr auto shifted = sinter::elementwise([](auto value) { return value + 10 * PLUGIN_NUMBER; });
  return sinter::eval(shifted(x)).map()[0];
}
