// Lesson 9: top-k and top-p sampling of a language model's next token, as one plan that never waits for the device.
#include <iostream>
#include <sinter/sinter.hpp>

using namespace sinter;

int main() {
  constexpr Index k = 4;
  constexpr float p = 0.8F;
  const Tensor<float> logits = log(from_host({1.0F, 8.0F, 0.5F, 2.0F, 4.0F, 2.0F}));
  const Parameter<float> temperature(1);
  // A random number from 0 up to 1, which the host draws for each token.
  const Parameter<float> draw;

  // Top-k: the likeliest tokens, best first. Of equals, the earlier comes first.
  const auto [best, tokens] = top_k(logits, k);
  const auto chances = softmax(best / temperature);
  std::cout << tokens << "\n";                 // Prints [1 4 3 5]
  std::cout << round(chances * 1000) << "\n";  // Prints [500. 250. 125. 125.]

  // Top-p: a token stays if those before it add up to less than p. Shapes cannot depend on data, so the rest are
  // masked.
  const auto running = cumsum(chances, -1);
  const auto stays = running - chances < p;
  std::cout << stays << "\n";  // Prints [ True  True  True False]

  // The draw picks a point in the total of those that stay, and the token is the first whose running sum passes that.
  const auto total = max(where(stays, running, 0), {-1}, keep_dims);
  const auto place = argmax(running > draw * total, -1);
  const Tensor<Index> token = uninitialized<Index>({});
  const Plan plan = prepare(token, take(tokens, place, 0));

  // Evenly spread draws give the three tokens in the proportions 4 : 2 : 1.
  std::vector<int> counts(6);
  for (int number = 0; number < 70; ++number) {
    draw.set((static_cast<float>(number) + 0.5F) / 70);
    plan.run();
    ++counts[token.item()];
  }
  std::cout << from_host(counts) << "\n";  // Prints [ 0 40  0 10 20  0]

  // A low temperature leaves only the best.
  temperature.set(0.1F);
  plan.run();
  std::cout << "token " << token.item() << "\n";  // Prints token 1
}
