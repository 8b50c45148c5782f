// Sharing host tensors with NumPy, PyTorch and other users of DLPack, with no copy.
#pragma once

#include <sinter/core/hide_macros.hpp>

#include <dlpack/dlpack.h>

#include <memory>
#include <sinter/interop/host_memory.hpp>

namespace sinter::inline SINTER_ABI {
namespace detail::dlpack {

// kDLBool, which dlpack.h names only from version 0.8.
inline constexpr std::uint8_t bool_code = 6;

template <Element T>
constexpr DLDataType data_type() {
  constexpr std::uint8_t code = std::same_as<T, bool>       ? bool_code
                                : std::same_as<T, bfloat16> ? std::uint8_t{kDLBfloat}
                                : Floating<T>               ? std::uint8_t{kDLFloat}
                                : std::is_signed_v<T>       ? std::uint8_t{kDLInt}
                                                            : std::uint8_t{kDLUInt};
  return {code, sizeof(T) * 8, 1};
}

inline std::string describe(DLDataType type) {
  constexpr std::array kinds = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string lane = type.code < kinds.size() ? format("{}{}", {kinds[type.code], +type.bits})
                                                    : format("type code {} of {} bits", {+type.code, +type.bits});
  return type.lanes == 1 ? lane : format("{} in {} lanes", {lane, +type.lanes});
}

template <class T, class Owner>
View<T> view_of(const DLTensor& tensor, Owner owner) {
  constexpr std::string_view op = "dlpack::wrap";
  using Value = std::remove_const_t<T>;
  const DLDeviceType place = tensor.device.device_type;
  if (place != kDLCPU && place != kDLCUDAHost && place != kDLROCMHost) {
    fail<DeviceError>(op, "the tensor is on DLPack device type {}, but host memory is needed; move it to the CPU",
                      static_cast<int>(place));
  }
  constexpr DLDataType needed = data_type<Value>();
  if (tensor.dtype.code != needed.code || tensor.dtype.bits != needed.bits || tensor.dtype.lanes != 1) {
    fail<ArgumentError>(op, "the tensor holds {}, but {} was asked for; wrap it as it is, then cast",
                        describe(tensor.dtype), describe(needed));
  }
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    fail<ShapeError>(op, "the tensor has {} axes; it must have from 0 to {}", tensor.ndim, max_rank);
  }
  const Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  check_shape(op, shape);
  const Strides strides =
      tensor.strides != nullptr ? Strides(tensor.strides, tensor.strides + tensor.ndim) : dense_strides(shape);
  const void* first =
      tensor.data != nullptr ? static_cast<const std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  return View<T>(borrow(op, first, type_of<Value>, shape, strides, std::move(owner)));
}

struct CallDeleter {
  void operator()(auto* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};

template <class T, class Managed>
View<T> adopt(Managed* managed) {
  if (managed == nullptr) fail<ArgumentError>("dlpack::wrap", "the managed tensor is null");
  // The owner is filled only once nothing can throw, so that a refused tensor stays the caller's.
  const auto owner = std::make_shared<std::unique_ptr<Managed, CallDeleter>>();
  View<T> view = view_of<T>(managed->dl_tensor, owner);
  owner->reset(managed);
  return view;
}

template <class Managed, Stored X>
Managed* lend(std::string_view op, const X& x) {
  // DLPack's shape and strides are not const, so the borrower gets copies that it cannot harm the tensor through.
  struct Loan {
    Operand window;
    Shape shape;
    Strides strides;
    Managed managed{};
  };
  void* data = host_memory(op, *operand_of(x));
  auto* loan = new Loan{operand_of(x), x.shape(), x.strides()};
  loan->managed.dl_tensor = {.data = data,
                             .device = {kDLCPU, 0},
                             .ndim = x.rank(),
                             .dtype = data_type<ElementOf<X>>(),
                             .shape = loan->shape.begin(),
                             .strides = loan->strides.begin(),
                             .byte_offset = 0};
  loan->managed.manager_ctx = loan;
  loan->managed.deleter = [](Managed* managed) { delete static_cast<Loan*>(managed->manager_ctx); };
  return &loan->managed;
}

}  // namespace detail::dlpack

namespace dlpack {

/// A CPU view that takes over `managed`, and calls its deleter once the last view, expression or plan on it is gone.
/// If this throws, `managed` is still the caller's.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(DLManagedTensor* managed) {
  return detail::dlpack::adopt<T>(managed);
}

/// A CPU view that owns nothing: the memory must outlive every use.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(const DLTensor& tensor) {
  return detail::dlpack::view_of<T>(tensor, nullptr);
}

/// A CPU tensor or view for another library. It keeps the storage alive until the receiver calls its deleter.
template <detail::Stored X>
[[nodiscard]] DLManagedTensor* tensor(const X& x) {
  static_assert(!std::is_const_v<typename X::element_type>,
                "sinter: a DLManagedTensor is always writable; give a View<const T> to dlpack::versioned_tensor");
  return detail::dlpack::lend<DLManagedTensor>("dlpack::tensor", x);
}

#ifdef DLPACK_MAJOR_VERSION

/// As for a `DLManagedTensor`. A tensor that is flagged read-only needs a const `T`.
template <class T>
requires Element<std::remove_const_t<T>> View<T> wrap(DLManagedTensorVersioned* managed) {
  if (managed != nullptr && managed->version.major != DLPACK_MAJOR_VERSION) {
    detail::fail<ArgumentError>("dlpack::wrap", "the tensor is of DLPack version {}, but version {} is needed",
                                managed->version.major, DLPACK_MAJOR_VERSION);
  }
  if (managed != nullptr && (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 && !std::is_const_v<T>) {
    detail::fail<ArgumentError>("dlpack::wrap", "the tensor is read-only; wrap it with a const element type");
  }
  return detail::dlpack::adopt<T>(managed);
}

/// As `tensor`, in the form of DLPack 1.0 and later. A `View<const T>` is flagged read-only.
template <detail::Stored X>
[[nodiscard]] DLManagedTensorVersioned* versioned_tensor(const X& x) {
  auto* managed = detail::dlpack::lend<DLManagedTensorVersioned>("dlpack::versioned_tensor", x);
  managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  managed->flags = std::is_const_v<typename X::element_type> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  return managed;
}

#endif

}  // namespace dlpack
}  // namespace sinter::inline SINTER_ABI

#include <sinter/core/restore_macros.hpp>
