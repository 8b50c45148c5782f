// The code that row operations bring with them. Nothing here is compiled until an expression uses it.
#pragma once

#include <sinter/cpu/rows/histogram.hpp>
#include <sinter/cpu/rows/nonzero.hpp>
#include <sinter/cpu/rows/scan.hpp>
#include <sinter/cpu/rows/scatter.hpp>
#include <sinter/cpu/rows/sort.hpp>
#include <sinter/cpu/rows/suppress.hpp>
#include <sinter/expr/native_code.hpp>

namespace sinter::inline SINTER_ABI::detail {

template <std::derived_from<cpu::RowWork> Work>
struct CodeForWork {
  static cpu::RowWork& make(cpu::RowReader& reader, const cpu::RowWork* first) {
    return reader.frame.scratch.make<Work>(reader, first);
  }
  static constexpr cpu::RowCode code{{}, make};
};

template <class T>
using BoolAsByte = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

// The detail of each is the type of the elements that it works on.
template <class T>
struct CodeFor<ir::Scan, T> : CodeForWork<cpu::ScanWork<T>> {};
template <class T>
struct CodeFor<ir::Nonzero, T> : CodeForWork<cpu::NonzeroWork<BoolAsByte<T>>> {};
template <class T>
struct CodeFor<ir::Suppress, T> : CodeForWork<cpu::SuppressWork<T>> {};
template <class T>
struct CodeFor<ir::Scatter, T> : CodeForWork<cpu::ScatterWork<BoolAsByte<T>>> {};
template <class T>
struct CodeFor<ir::Histogram, T> : CodeForWork<cpu::HistogramWork<T>> {};

template <class T>
struct CodeFor<ir::Sort, T> {
  static cpu::RowWork& make(cpu::RowReader& reader, const cpu::RowWork* first) {
    return cpu::make_sort_work(reader, cpu::key_coding<T>, first);
  }
  static constexpr cpu::RowCode code{{}, make};
};

}  // namespace sinter::inline SINTER_ABI::detail
