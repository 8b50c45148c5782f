#include "graph.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>
#include <memory>
#include <sinter/core/array.hpp>
#include <sstream>

namespace sinter::property {
namespace {

template <class Visit>
void with_any_type(Type type, Visit visit) {
  with_type<bool, std::int8_t, std::uint8_t, std::uint16_t, std::int32_t, Index, float16, bfloat16, float, double>(
      type, visit);
}

Operand upload(const Reference& values, Device device) {
  const auto size = static_cast<std::size_t>(size_of(values.type));
  const auto bytes = std::make_shared<std::vector<std::byte>>(values.elements.size() * size);
  with_any_type(values.type, [&]<class T>(T /*tag*/) {
    for (std::size_t i = 0; i < values.elements.size(); ++i) {
      const auto element = static_cast<T>(values.elements[i].value);
      std::memcpy(bytes->data() + i * size, &element, size);
    }
  });
  // The pool rounds sizes up, which would hide a small overrun from AddressSanitizer.
  if (device.is_cpu()) return detail::borrow("upload", bytes->data(), values.type, values.shape, {1}, bytes);
  Operand memory = allocate("upload", detail::backend_of(device), values.type, values.shape);
  detail::backend_of(device).write(memory->storage(), 0, bytes->data(), static_cast<Index>(bytes->size()));
  return memory;
}

std::vector<double> download(const Operand& memory) {
  std::vector<std::byte> bytes(static_cast<std::size_t>(memory->size * size_of(memory->type)));
  read_elements(memory, bytes.data());
  std::vector<double> values;
  with_any_type(memory->type, [&]<class T>(T /*tag*/) {
    // As a byte, so that a `bool` that is neither 0 nor 1 shows.
    std::conditional_t<std::same_as<T, bool>, std::uint8_t, T> element{};
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
      std::memcpy(&element, &bytes[at], sizeof(T));
      values.push_back(static_cast<double>(element));
    }
  });
  return values;
}

bool has_infinity(const Term& x) {
  return std::ranges::any_of(x.expected.elements, [](const Bounded& element) { return std::isinf(element.value); });
}

Step* draw_image_step(Dice& dice) {
  return dice.one_of<Step*>({filter_step, filter_step, filter_step, filter_step, morphology_step, pool_step, pool_step,
                             warp_step, warp_step, warp_step, warp_step, colour_step, colour_step, colour_step,
                             resize_step, border_step, border_step, unfold_step, rot90_step});
}

Step* draw_selection_step(Dice& dice) {
  return dice.one_of<Step*>({sort_step, sort_step, sort_step, cumsum_step, cumsum_step, nonzero_step, nms_step,
                             take_along_axis_step, take_along_axis_step, scatter_step, scatter_step, scatter_step,
                             histogram_step, extreme_step, cumsum_step});
}

Step* draw_step(Dice& dice) {
  return dice.one_of<Step*>({slice_step,         slice_step,         permute_step,   reshape_step,   reshape_step,
                             select_step,        broadcast_step,     unary_step,     binary_step,    binary_step,
                             binary_step,        binary_step,        where_step,     cast_step,      cast_step,
                             reduction_step,     reduction_step,     reduction_step, reduction_step, normalization_step,
                             normalization_step, normalization_step, resize_step,    resize_step,    pad_step,
                             concat_step,        take_step});
}

}  // namespace

Graph::Graph(Device device, std::uint64_t seed, Index most_elements)
    : structure(Dice(seed / seeds_per_structure).bits()),
      sizes(Dice(~seed).bits()),
      device_(device),
      most_elements_(most_elements) {
  most_elements_ = std::max<Index>(most_elements / sizes.one_of({1, 4, 16, 16, 64, 64, 256, 256}), 64);
}

void Graph::draw() {
  // Each part starts its dice afresh, so that a choice that depends on a size does not change all those after it.
  Dice parts(structure.bits());
  const auto restart = [&] { structure = Dice(parts.bits()); };
  Type type = structure.one_of(
      {Type::f16, Type::bf16, Type::f64, Type::u8, Type::u8, Type::i8, Type::i32, Type::i64, Type::boolean});
  if (structure.percent(55) || !supports(type)) type = Type::f32;
  // Some graphs start from a picture, and are mostly of operators on images. The others have a few of those.
  const bool of_images = structure.percent(30);
  if (of_images && structure.percent(35)) type = Type::u8;
  // Likewise for selection operators, most of whose passes only a long row reaches.
  const bool of_selections = structure.percent(25);
  const bool of_long_rows = structure.percent(50) && of_selections && !of_images;
  const Term* last = &source(type, of_images ? first_image_shape() : of_long_rows ? first_long_shape() : first_shape());
  std::vector<const Term*> results{last};
  for (int left = parts.one_of({1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8, 12}); left > 0; --left) {
    restart();
    const Term* input = structure.percent(85) ? last : results[structure.below(results.size())];
    Step* step = structure.percent(of_images ? 65 : 12) ? draw_image_step(structure) : draw_step(structure);
    if (structure.percent(of_selections ? 50 : 2)) step = draw_selection_step(structure);
    if (structure.percent(6)) step = reuse_step;
    last = &step(*this, *input);
    results.push_back(last);
  }
  bool last_is_written = false;
  for (const auto& [view, term] : overwrites_) last_is_written |= write_over(*view, *term) && term == last;
  restart();
  if (!last_is_written) output(*last);
  for (int more = parts.one_of({0, 0, 0, 0, 0, 1, 1, 2}); more > 0; --more) {
    restart();
    const Term& other = *results[results.size() - 1 - structure.below(std::min<std::size_t>(results.size(), 4))];
    output(structure.percent(40) ? reduction_step(*this, other) : other);
  }
  for (const Term* term : side_outputs_) {
    restart();
    output(*term);
  }
  // Later steps tend to hide what wild values do to a statistic, so it is also looked at directly.
  restart();
  if (structure.percent(25)) output(mean_step(*this, *results[0]));
}

Index Graph::extent(Index most) {
  const auto fitting = [&](Index length) { return length <= most ? length : sizes.between((most + 1) / 2, most); };
  switch (sizes.below(8)) {
    case 0: return fitting(sizes.between(1, 9));
    case 1: return fitting(sizes.one_of({2, 3, 5, 7, 11, 13, 17, 31, 37, 61, 67, 127, 131, 251, 257, 1021, 4099}));
    case 2: return fitting((Index{1} << sizes.between(2, 12)) + sizes.one_of({-1, 1}));
    case 3: return fitting(Index{1} << sizes.between(1, 12));
    case 4: return std::min(most, sizes.one_of({4, 8, 16, 24, 32}) * sizes.between(1, 1 + most / 32));
    case 5: return std::min(most, std::max<Index>(most / 8 * 8, 4));
    default: return sizes.between(1, most);
  }
}

Index Graph::room(const Shape& x) const {
  Index count = 1;
  for (const Index length : x) count *= std::max<Index>(length, 1);
  return std::max<Index>(2 * most_elements_ / count, 1);
}

Shape Graph::first_shape() {
  Shape shape;
  std::vector<int> free;
  for (int rank = structure.one_of({0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 4, 5, 6}); shape.rank() < rank;) {
    if (structure.percent(75)) free.push_back(shape.rank());
    shape.push_back(structure.one_of({1, 1, 2, 3, 3, 4}));
  }
  for (const int axis : free) shape[axis] = 1;
  structure.shuffle(free);
  const bool lopsided = structure.percent(30);
  for (std::size_t left = free.size(); left > 0; --left) {
    const auto spare = static_cast<double>(room(shape)) / 2;
    const double share = lopsided ? (left == 1 ? spare : 6) : 2 * std::pow(spare, 1 / static_cast<double>(left));
    shape[free[left - 1]] = extent(std::max<Index>(static_cast<Index>(std::min(share, spare)), 2));
  }
  if (!free.empty() && sizes.percent(2)) shape[free[sizes.below(free.size())]] = 0;
  return shape;
}

Shape Graph::first_image_shape() {
  const Index channels = structure.one_of({1, 1, 2, 3, 3, 3, 3, 4, 4, 8, 19});
  const Index batch = structure.one_of({0, 0, 0, 1, 2, 3});
  const Index pixels = room({batch, channels}) / 2 + 1;
  const Index width = extent(std::max<Index>(static_cast<Index>(3 * std::sqrt(static_cast<double>(pixels))), 4));
  const Index height = extent(std::max<Index>(pixels / width, 4));
  const Shape image = structure.percent(50) ? Shape{height, width, channels} : Shape{channels, height, width};
  return batch == 0 ? image : inserted(image, 0, batch);
}

Shape Graph::first_long_shape() {
  const Index rows = structure.one_of({0, 0, 1, 2, 3});
  const Index most = room({rows});
  const Shape row{sizes.between(most / 4, most)};
  return rows == 0 ? row : inserted(row, structure.percent(75) ? 0 : 1, rows);
}

Graph::Placement Graph::place(const Shape& shape) {
  std::vector<int> order;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) order.push_back(axis);
  const bool plain = structure.percent(50);
  if (!plain && structure.percent(40)) structure.shuffle(order);
  Placement placement{.first = !plain && structure.percent(50) ? sizes.between(1, 9) : 0,
                      .strides = detail::dense_strides(shape)};
  Index pitch = 1;
  for (const int axis : order) {
    if (!plain && pitch <= most_elements_ && structure.percent(15)) pitch *= structure.between(2, 3);
    const bool flipped = !plain && structure.percent(15);
    const Index length = std::max<Index>(shape[axis], 1);
    placement.strides[axis] = flipped ? -pitch : pitch;
    if (flipped) placement.first += (length - 1) * pitch;
    pitch = pitch * length + (!plain && structure.percent(25) ? sizes.between(1, 8) : 0);
  }
  placement.span = placement.first + detail::span_of(shape, placement.strides).last;
  return placement;
}

Reference Graph::new_contents(Type type, Index count, const std::function<double()>& value) {
  Reference contents{type, {count + sizes.one_of({0, 0, 1, 16})}, {}};
  for (Index i = contents.shape[0]; i > 0; --i) contents.elements.push_back({representable(type, value()), 0});
  return contents;
}

Graph::Buffer& Graph::new_buffer(const Reference& contents) {
  buffers_.push_back({upload(contents, device_), contents, std::vector<bool>(contents.elements.size())});
  return buffers_.back();
}

const Term& Graph::view_of(const Reference& contents, const Shape& shape, const Placement& at) {
  const Buffer& buffer = new_buffer(contents);
  return add(make_window(buffer.memory->source, contents.type, at.first, shape, at.strides),
             reference::strided(contents, at.first, shape, at.strides), "buffer {} from {}, strides {}",
             buffers_.size() - 1, at.first, at.strides);
}

const Term& Graph::view_of_new(Type type, const Shape& shape, const std::function<double()>& value) {
  const Placement at = place(shape);
  return view_of(new_contents(type, at.span, value), shape, at);
}

const Term& Graph::source_with(const Reference& values) {
  const Placement at = place(values.shape);
  Reference contents = new_contents(values.type, at.span, [&] { return static_cast<double>(sizes.between(90, 99)); });
  const Bounded* next = values.elements.data();
  for (const Index position : offsets(at.first, values.shape, at.strides)) {
    contents.elements[static_cast<std::size_t>(position)].value = representable(values.type, next++->value);
  }
  return view_of(contents, values.shape, at);
}

const Term& Graph::whole_numbers(Type type, const Shape& shape, Index low, Index high) {
  return view_of_new(type, shape, [&] { return static_cast<double>(sizes.between(low, high)); });
}

const Term& Graph::source(Type type, const Shape& shape) {
  // `structure` decides nothing here, so that a wild source has the same kernels as a tame one.
  const bool wild = sizes.percent(25);
  if (!wild || type == Type::boolean || size_of(type) == 1) return tame_source(type, shape);
  if (!is_floating(type)) {
    const Index edge = (Index{1} << (type == Type::i32 ? 31 : 45)) - 1;
    const Index low = sizes.one_of({-edge - 1, edge - 100});
    return whole_numbers(type, shape, low, sizes.percent(50) ? edge : low + 100);
  }

  const int widest = type == Type::f16 ? 15 : type == Type::f64 ? 960 : 127;
  const auto magnitude = [&] {
    const int exponent = sizes.percent(30) ? widest - sizes.below(3) : static_cast<int>(sizes.between(0, widest));
    // Denormals are left out, since a device may flush them.
    return std::ldexp(sizes.percent(50) ? 1 : -1, sizes.percent(65) ? exponent : -std::min(exponent, widest - 4));
  };
  const double bulk = sizes.percent(50) ? 1 : magnitude();
  const double outlier = magnitude();
  const double spread = sizes.one_of({0.0, 0x1p-12, 0.9});
  const bool both_signs = sizes.percent(30);
  // Outliers go first, where a guess at the mean looks, and anywhere.
  Index leading = sizes.one_of({0, 0, 1, 1, 4, 16, 20});
  const Index one_outlier_in = sizes.one_of<Index>({0, 0, 3, 50, element_count(shape) / 2 + 1});
  return view_of_new(type, shape, [&] {
    const bool stands_out = leading-- > 0 || (one_outlier_in != 0 && sizes.below(one_outlier_in) == 0);
    const double sign = both_signs && sizes.percent(50) ? -1 : 1;
    return sign * (stands_out ? outlier : bulk) * (1.05 + spread * sizes.fraction());
  });
}

const Term& Graph::tame_source(Type type, const Shape& shape) {
  if (type == Type::boolean) {
    const int chance = sizes.one_of({2, 50, 50, 98});
    return view_of_new(type, shape, [&] { return sizes.percent(chance) ? 1 : 0; });
  }
  if (!is_floating(type)) {
    const Index high = sizes.percent(40) ? 3 : size_of(type) == 1 ? 127 : 70000;
    return type == Type::u8 ? whole_numbers(type, shape, 0, 2 * high + 1) : whole_numbers(type, shape, -high - 1, high);
  }
  // Sums of quarters are exact, and have ties.
  const bool quarters = sizes.percent(40);
  const double centre = sizes.one_of({0, 0, 0, 0, 1, -3, 20});
  const Index one_nan_in = sizes.percent(6) ? element_count(shape) / 2 + 1 : 0;
  return view_of_new(type, shape, [&] {
    if (one_nan_in != 0 && sizes.below(one_nan_in) == 0) return std::numeric_limits<double>::quiet_NaN();
    return centre + (quarters ? static_cast<double>(sizes.between(-8, 8)) / 4 : 4 * sizes.fraction() - 2);
  });
}

const Term* Graph::earlier(const std::function<bool(const Term&)>& accepts) {
  std::vector<const Term*> found;
  for (const Term& term : terms_) {
    if (accepts(term) && !has_infinity(term)) found.push_back(&term);
  }
  const std::uint64_t choice = structure.bits();
  return found.empty() ? nullptr : found[choice % found.size()];
}

const Term& Graph::partner(const Term& x, Type type) {
  const bool may_be_itself = structure.percent(15);
  const Term* old = earlier([&](const Term& other) {
    return other.type() == type && (may_be_itself || &other != &x) &&
           (broadcasts_to(other.shape(), x.shape()) || broadcasts_to(x.shape(), other.shape()));
  });
  if (structure.percent(70) && old != nullptr) return *old;
  Shape shape = x.shape();
  if (structure.percent(50)) {
    shape = Shape(shape.begin() + structure.between(0, x.rank()) / 2, shape.end());
    for (Index& length : shape) length = structure.percent(40) ? 1 : length;
  }
  return source(type, shape);
}

const Term& Graph::add_term(Operand window, Reference expected, const std::string& text) {
  terms_.push_back({std::move(window), std::move(expected), detail::format("t{}", {terms_.size()})});
  const Term& term = terms_.back();
  recipe_ += detail::format("  {} = {}  // {} {}\n", {term, text, term.type(), term.shape()});
  if (term.window->shape != term.shape() || term.window->type != term.type()) {
    throw std::logic_error(detail::format("{} is {} {}", {term, term.window->type, term.window->shape}));
  }
  return term;
}

bool Graph::write(const Term& x, std::size_t buffer, const Shape& shape, const Placement& placement) {
  Buffer& to = buffers_[buffer];
  const Type type = to.expected.type;
  const std::vector<Index> positions = offsets(placement.first, shape, placement.strides);
  // Which of two assignments to one element wins is not promised.
  std::vector<bool> written = to.written;
  for (const Index position : positions) {
    if (position >= to.memory->size || written[static_cast<std::size_t>(position)]) return false;
    written[static_cast<std::size_t>(position)] = true;
  }
  to.written = written;
  const Reference values = reference::broadcast(reference::cast(x.expected, type), shape);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    to.expected.elements[static_cast<std::size_t>(positions[i])] = values.elements[i];
  }
  assignments_.push_back(
      {make_window(to.memory->source, type, placement.first, shape, placement.strides), stored_as(type, x)});
  recipe_ += detail::format("  buffer {} from {}, strides {} <- {}  // {} {}\n",
                            {buffer, placement.first, placement.strides, x, type, shape});
  return true;
}

bool Graph::write_over(const Term& view, const Term& x) {
  std::size_t buffer = 0;
  while (buffers_[buffer].memory->source.get() != view.window->source.get()) ++buffer;
  return write(x, buffer, view.shape(), {view.window->offset, view.window->strides});
}

void Graph::overwrite_later(const Term& view, const Term& x) {
  if (view.window->is_stored() && view.type() == x.type() && view.shape() == x.shape()) {
    overwrites_.emplace_back(&view, &x);
  }
}

void Graph::output(const Term& x) {
  const auto can_hold = [&](Type type) {
    return type == x.type() || (x.type() == Type::f32 && (type == Type::f16 || type == Type::bf16));
  };
  const Term* view = earlier([&](const Term& other) {
    return other.window->is_stored() && can_hold(other.type()) && broadcasts_to(x.shape(), other.shape());
  });
  if (structure.percent(25) && view != nullptr && write_over(*view, x)) return;

  Shape shape = x.shape();
  if (structure.percent(8) && x.rank() < 7) shape = inserted(shape, 0, 1);
  for (Index& length : shape) length = structure.percent(10) && length == 1 ? extent(room(shape)) : length;
  const Placement placement = place(shape);
  const std::size_t old = structure.below(buffers_.size());
  if (structure.percent(25) && can_hold(buffers_[old].expected.type) && write(x, old, shape, placement)) return;

  const Type type =
      x.type() == Type::f32 && structure.percent(15) ? structure.one_of({Type::f16, Type::bf16}) : x.type();
  new_buffer(new_contents(type, placement.span, [&] {
    return static_cast<double>(type == Type::boolean ? sizes.below(2) : sizes.between(90, 99));
  }));
  write(x, buffers_.size() - 1, shape, placement);
}

std::string Graph::fault(Tally& tally) const {
  constexpr int most_shown = 6;
  std::ostringstream text;
  Index wrong = 0;
  for (std::size_t number = 0; number < buffers_.size(); ++number) {
    const Buffer& buffer = buffers_[number];
    const std::vector<double> actual = download(buffer.memory);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      const Bounded& expected = buffer.expected.elements[i];
      tally.compared += buffer.written[i] ? 1 : 0;
      tally.tight += buffer.written[i] && !(expected.error > 0.01 * std::max(std::abs(expected.value), 0.01)) ? 1 : 0;
      if (expected.admits(actual[i]) || ++wrong > most_shown) continue;
      text << std::setprecision(10) << "  element " << i << " of buffer " << number << " is " << actual[i]
           << (buffer.written[i] ? ", not " : ", but should have stayed ") << expected.value << " +- " << expected.error
           << "\n";
    }
  }
  if (wrong > most_shown) text << "  and " << wrong - most_shown << " more\n";
  return text.str();
}

}  // namespace sinter::property
