// Object detection with facebook/detr-resnet-50, in three commands that share files in the current folder:
//   sinter-detr before PHOTO...   writes the network's input
//   network.py                    runs the network
//   sinter-detr after PHOTO...    prints what it found, and writes that to detr-N.png and detr-N-NAME.npy
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "drawing.hpp"
#include "processing.hpp"

using namespace sinter;

namespace {

constexpr float threshold = 0.5F;

void before(const std::vector<examples::Photo>& photos) {
  const detr::NetworkInput input = detr::network_input(photos);
  save_npy("detr-pixels.npy", input.pixels);
  save_npy("detr-mask.npy", input.mask);
  std::cout << "Wrote the input " << input.pixels.shape() << ", made on " << default_device() << "\n";
}

std::vector<std::string> load_class_names(Index count) {
  std::ifstream file("detr-classes.txt");
  std::vector<std::string> names(count);
  for (std::string& name : names) {
    if (!std::getline(file, name)) throw IoError("cannot read the name of each class from 'detr-classes.txt'");
  }
  return names;
}

void report(const std::string& prefix, const examples::Photo& photo, const detr::Detections& found,
            const std::vector<std::string>& class_names) {
  save_npy(prefix + "-boxes.npy", found.boxes);
  save_npy(prefix + "-labels.npy", found.labels);
  save_npy(prefix + "-scores.npy", found.scores);

  const auto boxes = found.boxes.map();
  const std::vector<Index> labels = found.labels.to_vector();
  const std::vector<float> scores = found.scores.to_vector();
  std::cout << prefix << ".png: " << labels.size() << " found on " << default_device() << "\n";
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const std::array edges{boxes(i, 0), boxes(i, 1), boxes(i, 2), boxes(i, 3)};
    std::ostringstream caption;
    caption << class_names[labels[i]] << " " << std::fixed << std::setprecision(2) << scores[i];
    std::cout << "  " << caption.str() << " at " << round(from_host(edges, Device::cpu())) << "\n";
    detr::draw_box(photo, edges, caption.str(), labels[i]);
  }
  examples::save_png(prefix + ".png", photo);
}

void after(const std::vector<examples::Photo>& photos) {
  const Tensor<float> logits = load_npy<float>("detr-logits.npy");
  const Tensor<float> boxes = load_npy<float>("detr-boxes.npy");
  const Index count = std::ssize(photos);
  if (logits.rank() != 3 || logits.shape()[0] != count || boxes.shape() != Shape{count, logits.shape()[1], 4}) {
    throw ShapeError("the network gave logits " + to_string(logits.shape()) + " and boxes " + to_string(boxes.shape()) +
                     ", which are not those of " + std::to_string(count) + " photos; name the same photos as before");
  }
  const std::vector<std::string> class_names = load_class_names(logits.shape()[2] - 1);
  for (Index number = 0; number < count; ++number) {
    const examples::Photo& photo = photos[number];
    report("detr-" + std::to_string(number), photo,
           detr::detections(select(logits, 0, number), select(boxes, 0, number), photo, threshold), class_names);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string command = argc > 2 ? argv[1] : "";
  if (command != "before" && command != "after") throw ArgumentError("usage: sinter-detr before|after PHOTO...");
  std::vector<examples::Photo> photos;
  for (int i = 2; i < argc; ++i) photos.push_back(examples::load_photo(argv[i]));
  command == "before" ? before(photos) : after(photos);
} catch (const std::exception& error) {
  std::cerr << "sinter-detr: " << error.what() << "\n";
  return 1;
}
