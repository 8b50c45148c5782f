// Between a .npy file and the memory of any device.
#pragma once

#include <sinter/io/npy.hpp>
#include <sinter/io/npy_elements.hpp>
#include <vector>

namespace sinter::inline SINTER_ABI::detail {

// NOLINTBEGIN(misc-definitions-in-headers)
SINTER_ENTRY Operand load_npy_window(const FileName& path, Type type, Device device) {
  check_not_recording("load_npy");
  InputFile file("load_npy", path);
  const NpyHeader header = open_npy(file, type);
  Operand window = allocate("load_npy", backend_of(device), type, header.shape);
  if (device.is_cpu()) {
    read_npy_elements(file, header, type, window->host());
  } else {
    std::vector<std::byte> elements = host_vector<std::byte>("load_npy", header.shape, size_of(type));
    read_npy_elements(file, header, type, elements.data());
    backend_of(device).write(window->storage(), 0, elements.data(), static_cast<Index>(elements.size()));
  }
  return window;
}

SINTER_ENTRY NpyInfo read_npy_info(const FileName& path) {
  InputFile file("npy_info", path);
  const NpyHeader header = read_npy_header(file);
  require_elements(file, header);
  return {header.shape, npy_type(header.type_code).name};
}

SINTER_ENTRY void save_npy_window(const FileName& path, const Operand& window) {
  const FileUse file("save_npy", path);
  check_has_data("save_npy", *window->source);
  const auto bytes = static_cast<std::size_t>(window->size * size_of(window->type));
  const bool in_place = window->is_stored() && window->dense && device_of(*window->backend()).is_cpu();
  std::vector<char> copy = host_vector<char>("save_npy", window->shape, in_place ? 0 : size_of(window->type));
  if (!copy.empty()) read_elements(window, copy.data());
  const char* elements = in_place ? reinterpret_cast<const char*>(window->host()) : copy.data();
  write_file(file, {format_npy_header(npy_type_code(window->type), window->shape), {elements, bytes}});
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace sinter::inline SINTER_ABI::detail
