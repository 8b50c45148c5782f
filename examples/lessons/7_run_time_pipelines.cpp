// Lesson 7: a pipeline whose steps are known only when the program runs.
#include <functional>
#include <iostream>
#include <map>
#include <sinter/sinter.hpp>
#include <sstream>

using namespace sinter;

namespace {

// Every expression has a type of its own, and `Lazy<float>` holds any of them. So steps can share one signature.
using ImageStep = std::function<Lazy<float>(const Lazy<float>& image, float amount)>;

Lazy<float> build_pipeline(Lazy<float> image, const std::string& recipe) {
  const std::map<std::string, ImageStep> steps{
      {"scale", [](const Lazy<float>& x, float factor) { return x * factor; }},
      {"limit", [](const Lazy<float>& x, float most) { return minimum(x, most); }},
      {"widen",
       [](const Lazy<float>& x, float width) {
         return resize(x, Layout::nchw, {.height = x.shape()[-2], .width = static_cast<Index>(width)});
       }},
  };
  std::istringstream words(recipe);
  std::string name;
  // Assigning to a Lazy computes nothing: it now stands for a longer expression.
  for (float amount = 0; words >> name >> amount;) image = steps.at(name)(image, amount);
  return image;
}

}  // namespace

int main() {
  const Tensor<float> image = from_host({0.0F, 8.0F}, {1, 1, 2});

  // The recipe might come from a configuration file. Its steps fuse as if they had been written as one expression.
  const Lazy<float> pipeline = build_pipeline(image, "widen 4  scale 0.5  limit 3.5");
  std::cout << explain(pipeline).kernel_count() << " kernel\n";  // Prints 1 kernel

  // Build it once, and run it for each frame.
  const Tensor<float> result = uninitialized<float>(pipeline.shape());
  const Plan plan = prepare(result, pipeline);
  plan.run();
  std::cout << result << "\n";  // Prints [[[0.  1.  3.  3.5]]]
  image.assign(2);
  plan.run();
  std::cout << result << "\n";  // Prints [[[1. 1. 1. 1.]]]
}
