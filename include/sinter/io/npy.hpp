// load_npy, save_npy and npy_info.
#pragma once

#include <sinter/core/tensor.hpp>
#include <sinter/io/file_name.hpp>

namespace sinter::inline SINTER_ABI {

/// What a .npy file holds.
struct NpyInfo {
  Shape shape;
  /// As NumPy names it, such as "float32" or "bool".
  std::string type;
};

namespace detail {

// Defined in io/npy_transfer.hpp.
SINTER_ENTRY Operand load_npy_window(const FileName& path, Type type, Device device);
SINTER_ENTRY void save_npy_window(const FileName& path, const Operand& window);
SINTER_ENTRY NpyInfo read_npy_info(const FileName& path);

}  // namespace detail

/// Loads an array that NumPy saved: format version 1 to 3, in either element order and either byte order. `path` is a
/// string or a `std::filesystem::path`. A file that is damaged, truncated or of another element type is an `IoError`,
/// thrown before anything is allocated.
template <Element T>
Tensor<T> load_npy(const detail::FileName& path, Device device = default_device()) {
  return Tensor<T>(detail::load_npy_window(path, detail::type_of<T>, device));
}

/// Reads only the header, also where the type is one that no tensor has. A damaged or truncated file is an `IoError`.
inline NpyInfo npy_info(const detail::FileName& path) { return detail::read_npy_info(path); }

/// Saves a tensor, view or expression under exactly the name `path`. If that fails, with an `IoError` or otherwise,
/// an older file of that name stays whole.
template <detail::Array X>
void save_npy(const detail::FileName& path, const X& x) {
  detail::save_npy_window(path, detail::Assigner<detail::ElementOf<X>>::describe(x));
}

}  // namespace sinter::inline SINTER_ABI
