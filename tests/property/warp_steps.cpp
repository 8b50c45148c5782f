// Steps that read an image where a matrix, a box or a map says.
#include <cmath>
#include <numbers>

#include "images.hpp"

namespace sinter::property {
namespace {

using Numbers = std::vector<double>;

/// What every warp draws.
struct Warp {
  Warp(Graph& owner, const Term& input) : graph(owner), image(owner, input) {
    Dice& dice = graph.structure;
    Shape images(image.shape().begin(), image.shape().end() - 3);
    if (dice.percent(35) && image.term.rank() < 7) images = inserted(images, 0, 1);
    // The geometry lacks some of the batch axes, has extent 1 on others, and is longer where the image has extent 1.
    Shape result = inserted(images, images.rank(), image.channels());
    for (int axis = dice.percent(30) ? dice.below(images.rank() + 1) : 0; axis < images.rank(); ++axis) {
      const bool varies = dice.percent(70);
      if (varies && images[axis] == 1) result[axis] = graph.extent(std::min<Index>(graph.room(result) / 16 + 1, 5));
      batch.push_back(varies ? result[axis] : 1);
    }
    const auto length = [&](Index source) {
      const Index most = std::min(graph.room(result), 2 * source + 6);
      result.push_back(graph.sizes.percent(35) ? std::min(source, most) : graph.extent(most));
      return result[-1];
    };
    width = length(image.width());
    height = length(image.height());
  }

  /// One set of numbers of shape `entry` for each position of the batch. They may be stored, or computed.
  const Term& geometry(const Shape& entry, const std::function<Numbers()>& draw) const {
    const bool computed = graph.structure.percent(30);
    Reference stored{Type::f32, batch, {}};
    for (const Index extent : entry) stored.shape.push_back(extent);
    for (Index left = element_count(batch); left > 0; --left) {
      for (const double number : draw()) stored.elements.push_back({computed ? number / 2 : number, 0});
    }
    const Term& source = graph.source_with(stored);
    return computed ? scaled(graph, source, 2) : source;
  }

  /// The image read at `positions`, which `window` should give. `call` is the start of its line of the recipe.
  const Term& add(const Operand& window, const reference::Positions& positions, const std::string& call) const {
    return graph.add(window, reference::remap(image.pixels(), image.axis(), positions, interpolation, surround),
                     "{}, {}, {})", call, name_of(interpolation), name_of(surround));
  }

  Graph& graph;
  Image image;
  Interpolation interpolation = graph.structure.one_of(
      {Interpolation::nearest, Interpolation::bilinear, Interpolation::bilinear, Interpolation::bicubic});
  reference::Surround surround = draw_surround(graph.structure);
  /// The leading axes of the geometry.
  Shape batch;
  Index height = 0;
  Index width = 0;
};

double real_between(Dice& dice, double low, double high) { return low + (high - low) * dice.fraction(); }

double to_quarters(double number) { return std::round(4 * number) / 4; }

/// A position that no sound geometry gives.
double wild_number(Dice& dice) {
  const double sign = dice.percent(50) ? 1 : -1;
  const double mantissa = sign * (1 + dice.fraction());
  switch (dice.below(6)) {
    case 0: return std::numeric_limits<double>::quiet_NaN();
    case 1: return sign * std::numeric_limits<double>::infinity();
    case 2: return sign * std::ldexp(1, dice.one_of({15, 16, 23, 24, 30, 31, 32, 63, 64, 127}));
    case 3: return std::ldexp(mantissa, static_cast<int>(dice.between(-60, 0)));
    default: return std::ldexp(mantissa, static_cast<int>(dice.between(8, 33)));
  }
}

/// Now and then replaces one of `numbers` with a wild one.
Numbers perhaps_spoiled(Dice& dice, Numbers numbers) {
  if (dice.percent(8)) numbers[dice.below(numbers.size())] = wild_number(dice);
  return numbers;
}

/// A 2x2 matrix. An exact one has few digits, and a determinant that is a power of two, so its inverse is exact too.
Numbers draw_linear_map(Dice& dice, bool exact) {
  if (!exact) {
    const double widest = dice.one_of({0.0, 0.1, std::numbers::pi});
    const double angle = real_between(dice, -widest, widest);
    const double wide = std::exp2(real_between(dice, -1.5, 1.5));
    const double tall = std::exp2(real_between(dice, -1.5, 1.5));
    return {wide * std::cos(angle), -tall * std::sin(angle), wide * std::sin(angle), tall * std::cos(angle)};
  }
  const auto scale = [&] { return dice.one_of({1.0, 1.0, 1.0, -1.0, 0.5, 0.25, 2.0}); };
  const auto shear = [&] { return dice.one_of({0.0, 0.0, 0.0, 0.125, -0.25, 0.5, -1.0}); };
  const Numbers f{scale(), scale(), shear(), shear()};
  // The product of an upper and a lower shear, with its rows scaled.
  const Numbers map{f[0] * (1 + f[2] * f[3]), f[0] * f[2], f[1] * f[3], f[1]};
  return dice.percent(15) ? Numbers{map[2], map[3], map[0], map[1]} : map;
}

/// A 2x3 matrix that takes the middle of a picture of size `from` to somewhere near that of one of size `to`.
Numbers draw_affine(Dice& dice, HeightWidth from, HeightWidth to) {
  const bool exact = dice.percent(60);
  const Numbers m = draw_linear_map(dice, exact);
  const auto shift = [&](double across, double down, Index extent) {
    const double target = static_cast<double>(extent) * real_between(dice, 0.2, 0.8) - 0.5;
    const double moved =
        (across * static_cast<double>(from.width - 1) + down * static_cast<double>(from.height - 1)) / 2;
    return !exact ? target - moved : dice.percent(30) ? std::round(target - moved) : to_quarters(target - moved);
  };
  return {m[0], m[1], shift(m[0], m[1], to.width), m[2], m[3], shift(m[2], m[3], to.height)};
}

/// The same with a third row, which now and then puts the horizon inside the picture.
Numbers draw_perspective(Dice& dice, HeightWidth from, HeightWidth to) {
  Numbers m = draw_affine(dice, from, to);
  const double tilt = dice.one_of({0.0, 0.3, 0.3, 0.3, 3.0}) /
                      static_cast<double>(std::max({from.height, from.width, to.height, to.width}));
  m.insert(m.end(), {tilt * real_between(dice, -1, 1), tilt * real_between(dice, -1, 1), 1});
  const double scale = dice.one_of({1.0, 1.0, 4.0, -0.5});
  for (double& entry : m) entry *= scale;
  return m;
}

const Term& matrix_warp(const Warp& warp, bool affine) {
  Graph& graph = warp.graph;
  const WarpOptions options{.height = warp.height,
                            .width = warp.width,
                            .interpolation = warp.interpolation,
                            .border = warp.surround.border,
                            .border_value = warp.surround.value,
                            .inverse = graph.structure.percent(50)};
  HeightWidth from{warp.image.height(), warp.image.width()};
  HeightWidth to{warp.height, warp.width};
  if (options.inverse) std::swap(from, to);
  const Term& matrices = warp.geometry({affine ? 2 : 3, 3}, [&] {
    return perhaps_spoiled(graph.sizes, (affine ? draw_affine : draw_perspective)(graph.sizes, from, to));
  });
  const Layout layout = warp.image.layout;
  const auto matrix = typed<float>(matrices);
  const Operand window =
      affine ? warp.image.apply([&](const auto& x) { return warp_affine(x, layout, matrix, options); })
             : warp.image.apply([&](const auto& x) { return warp_perspective(x, layout, matrix, options); });
  return warp.add(window, reference::transformed_positions(matrices.expected, warp.height, warp.width, options.inverse),
                  detail::format(affine ? "warp_affine({}, {}, inverse {}" : "warp_perspective({}, {}, inverse {}",
                                 {warp.image, matrices, options.inverse}));
}

const Term& affine_warp(const Warp& warp) { return matrix_warp(warp, true); }
const Term& perspective_warp(const Warp& warp) { return matrix_warp(warp, false); }

/// A box that may leave the image, or be the wrong way round.
Numbers draw_box(Dice& dice, HeightWidth image) {
  const bool quarters = dice.percent(50);
  const auto edge = [&](Index extent, double low, double high) {
    const double position = static_cast<double>(extent) * real_between(dice, low, high);
    return quarters ? to_quarters(position) : position;
  };
  const double beyond = dice.one_of({0.0, 0.0, 0.3, 2.0});
  return {edge(image.width, -beyond, 0.55), edge(image.height, -beyond, 0.55), edge(image.width, 0.45, 1 + beyond),
          edge(image.height, 0.45, 1 + beyond)};
}

const Term& box_warp(const Warp& warp) {
  Dice& dice = warp.graph.sizes;
  const Term& boxes = warp.geometry({4}, [&] {
    return perhaps_spoiled(dice, draw_box(dice, {warp.image.height(), warp.image.width()}));
  });
  const CropAndResizeOptions options{.height = warp.height,
                                     .width = warp.width,
                                     .interpolation = warp.interpolation,
                                     .border = warp.surround.border,
                                     .border_value = warp.surround.value};
  return warp.add(warp.image.apply([&](const auto& x) {
    return crop_and_resize(x, warp.image.layout, typed<float>(boxes), options);
  }),
                  reference::box_positions(boxes.expected, warp.height, warp.width),
                  detail::format("crop_and_resize({}, {}", {warp.image, boxes}));
}

/// Positions along an axis of `extent` pixels: a ramp along the rows or down the columns, with ripples or noise.
Numbers draw_map(Dice& dice, HeightWidth size, Index extent, bool along_rows) {
  const auto span = static_cast<double>(extent + 3);
  const double slope = span / static_cast<double>(along_rows ? size.width : size.height);
  const double ripple = dice.one_of({0.0, 1.5});
  const double noise = dice.one_of({0.0, 0.0, 0.0, 2.0, 3 * span});
  const bool quarters = dice.percent(40);
  const int wild_percent = dice.one_of({0, 0, 0, 2, 30});
  Numbers map;
  for (Index i = 0; i < size.height; ++i) {
    for (Index j = 0; j < size.width; ++j) {
      const double position = slope * static_cast<double>(along_rows ? j : i) - 2 +
                              ripple * std::sin(0.3 * static_cast<double>(i + j)) + real_between(dice, -noise, noise);
      map.push_back(dice.percent(wild_percent) ? wild_number(dice) : quarters ? to_quarters(position) : position);
    }
  }
  return map;
}

const Term& map_warp(const Warp& warp) {
  Graph& graph = warp.graph;
  const Shape images(warp.image.shape().begin(), warp.image.shape().end() - 3);
  const Term* map_x = graph.earlier([&](const Term& other) {
    return other.type() == Type::f32 && other.rank() >= 2 && other.size() != 0 &&
           broadcasts_to(Shape(other.shape().begin(), other.shape().end() - 2), images) &&
           other.shape()[-2] * other.shape()[-1] <= graph.room(inserted(images, 0, warp.image.channels()));
  });
  const Term* map_y = nullptr;
  if (graph.structure.percent(40) && map_x != nullptr) {
    // The maps broadcast against each other.
    Shape shape = map_x->shape();
    for (Index& extent : shape) extent = graph.structure.percent(20) ? 1 : extent;
    map_y = graph.structure.percent(30) ? map_x : &graph.source(Type::f32, shape);
  } else {
    const HeightWidth size{warp.height, warp.width};
    const Shape entry{warp.height, warp.width};
    map_x = &warp.geometry(entry, [&] { return draw_map(graph.sizes, size, warp.image.width(), true); });
    map_y = &warp.geometry(entry, [&] { return draw_map(graph.sizes, size, warp.image.height(), false); });
  }
  const RemapOptions options{
      .interpolation = warp.interpolation, .border = warp.surround.border, .border_value = warp.surround.value};
  const Operand window = warp.image.apply(
      [&](const auto& x) { return remap(x, warp.image.layout, typed<float>(*map_x), typed<float>(*map_y), options); });
  return warp.add(window, {map_x->expected, reference::broadcast(map_y->expected, map_x->shape())},
                  detail::format("remap({}, {}, {}", {warp.image, *map_x, *map_y}));
}

}  // namespace

const Term& warp_step(Graph& graph, const Term& input) {
  const Warp warp(graph, input);
  if (!warp.image.has_pixels()) return warp.image.term;
  return graph.structure.one_of({affine_warp, perspective_warp, box_warp, map_warp})(warp);
}

}  // namespace sinter::property
