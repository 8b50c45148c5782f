// sinter-sentences FOLDER: ranks sentences by their likeness to the first, with all-MiniLM-L6-v2.
// export.py fills FOLDER. Writes the embeddings to sentence-embeddings.npy.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <sinter/linalg.hpp>

#include "../support/timing.hpp"

using namespace sinter;
using std::filesystem::path;

namespace {

constexpr int layer_count = 6;
constexpr Index head_count = 12;

/// The weight and bias of a PyTorch module.
struct Module {
  Module(const path& folder, const std::string& name)
      : weight(load_npy<float>(folder / (name + ".weight.npy"))),
        bias(load_npy<float>(folder / (name + ".bias.npy"))) {}

  Tensor<float> weight;
  Tensor<float> bias;
};

// These return expressions, so a bias or a residual is added in the kernel that reads it.
auto linear(const auto& x, const Module& module) { return matmul(x, transpose(module.weight)) + module.bias; }
auto normalized(const auto& x, const Module& module) {
  return layer_norm(x, module.weight, module.bias, {.epsilon = 1e-12});
}

/// One BERT layer.
struct Layer {
  Layer(const path& folder, const std::string& name)
      : query(folder, name + ".attention.self.query"),
        key(folder, name + ".attention.self.key"),
        value(folder, name + ".attention.self.value"),
        merge(folder, name + ".attention.output.dense"),
        attention_norm(folder, name + ".attention.output.LayerNorm"),
        expand(folder, name + ".intermediate.dense"),
        contract(folder, name + ".output.dense"),
        output_norm(folder, name + ".output.LayerNorm") {}

  /// `x` is [sentences, tokens, features], and `mask` is [sentences, tokens], false for padding.
  Tensor<float> operator()(const Tensor<float>& x, const Tensor<bool>& mask) const {
    const Index sentences = x.shape()[0];
    const Index tokens = x.shape()[1];
    const Index depth = x.shape()[2] / head_count;
    const auto heads = [&](const Module& projection) -> Tensor<float> {
      return permute(reshape(linear(x, projection), {sentences, tokens, head_count, depth}), {0, 2, 1, 3});
    };
    const auto scores = matmul(heads(query), transpose(heads(key))) / std::sqrt(depth);
    const auto attention = softmax(where(reshape(mask, {sentences, 1, 1, tokens}), scores, -1e9F));
    const auto context = reshape(permute(matmul(attention, heads(value)), {0, 2, 1, 3}), x.shape());

    const Tensor<float> attended = normalized(linear(context, merge) + x, attention_norm);
    return normalized(linear(gelu(linear(attended, expand)), contract) + attended, output_norm);
  }

  Module query, key, value, merge, attention_norm, expand, contract, output_norm;
};

class Encoder {
 public:
  explicit Encoder(const path& folder)
      : words_(load_npy<float>(folder / "embeddings.word_embeddings.weight.npy")),
        positions_(load_npy<float>(folder / "embeddings.position_embeddings.weight.npy")),
        segments_(load_npy<float>(folder / "embeddings.token_type_embeddings.weight.npy")),
        norm_(folder, "embeddings.LayerNorm") {
    for (int i = 0; i < layer_count; ++i) layers_.emplace_back(folder, "encoder.layer." + std::to_string(i));
  }

  /// A unit vector for each row of token ids.
  Tensor<float> operator()(const Tensor<Index>& ids, const Tensor<bool>& mask) const {
    Tensor<float> x =
        normalized(take(words_, ids, 0) + select(segments_, 0, 0) + slice(positions_, 0, 0, ids.shape()[1]), norm_);
    for (const Layer& layer : layers_) x = layer(x, mask);
    const auto counts = unsqueeze(cast<float>(mask), -1);
    return l2_normalize(sum(x * counts, 1) / sum(counts, 1));
  }

 private:
  Tensor<float> words_, positions_, segments_;
  Module norm_;
  std::vector<Layer> layers_;
};

std::vector<std::string> read_lines(const path& name) {
  std::ifstream file(name);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

void print_best(const std::vector<std::string>& sentences, const std::vector<float>& likeness) {
  std::vector<std::size_t> order(sentences.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return likeness[a] > likeness[b]; });
  order.resize(std::min<std::size_t>(order.size(), 3));
  std::cout << "Nearest to: " << sentences[0] << "\n" << std::fixed << std::setprecision(3);
  for (const std::size_t i : order) std::cout << "  " << likeness[i] << "  " << sentences[i] << "\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw ArgumentError("usage: sinter-sentences FOLDER, after examples/sentences/export.py FOLDER");
  const path folder = argv[1];
  const Encoder encode(folder);
  const Tensor<Index> ids = load_npy<Index>(folder / "ids.npy");
  const Tensor<bool> mask = load_npy<bool>(folder / "mask.npy");
  const std::vector<std::string> sentences = read_lines(folder / "sentences.txt");
  if (ids.rank() != 2 || ids.shape()[0] != std::ssize(sentences)) {
    throw IoError("sentences.txt must have a line for each row of ids.npy; run export.py again");
  }

  Tensor<float> embeddings = encode(ids, mask);
  print_best(sentences, sum(embeddings * select(embeddings, 0, 0), -1).to_vector());
  std::cout << sentences.size() << " sentences of " << ids.shape()[1] << " tokens on " << ids.device() << ": "
            << examples::median_time(ids.device(), [&] { embeddings = encode(ids, mask); }) << " ms\n";
  save_npy("sentence-embeddings.npy", embeddings);
} catch (const std::exception& error) {
  std::cerr << "sinter-sentences: " << error.what() << "\n";
  return 1;
}
