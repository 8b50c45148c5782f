// What numpy_exchange.py calls.
#include <sinter/interop/dlpack.hpp>

using namespace sinter;

/// Doubles the elements in place, and returns their transpose, which alone then keeps `managed` alive.
extern "C" DLManagedTensor* double_and_transpose(DLManagedTensor* managed) {
  const View<float> x = dlpack::wrap<float>(managed);
  x.assign(x * 2);
  return dlpack::tensor(transpose(x));
}
