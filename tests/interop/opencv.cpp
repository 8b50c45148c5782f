#include <opencv2/imgproc.hpp>
#include <sinter/interop/opencv.hpp>
#include <vector>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

TEST_CASE("opencv::wrap writes a region of interest and nothing around it", "[opencv]") {
  cv::Mat image(9, 11, CV_8UC3);
  cv::randu(image, 0, 256);
  const cv::Rect region(2, 1, 7, 5);
  const cv::Mat expected = image.clone();
  cv::add(expected(region), cv::Scalar::all(100), expected(region));

  const View<std::uint8_t> view = opencv::wrap<std::uint8_t>(image(region));
  view.assign(add_sat(view, 100));

  CHECK(view.shape() == Shape{5, 7, 3});
  CHECK(view.strides() == Strides{33, 3, 1});
  CHECK(cv::norm(image, expected, cv::NORM_INF) == 0);
}

TEST_CASE("opencv::wrap follows padded rows and further dimensions", "[opencv]") {
  std::vector<float> memory{1, 2, -1, 3, 4, -1};
  const auto padded = opencv::wrap<const float>(cv::Mat(2, 2, CV_32FC1, memory.data(), 3 * sizeof(float)));
  CHECK(padded.shape() == Shape{2, 2, 1});
  CHECK(padded.to_vector() == std::vector<float>{1, 2, 3, 4});

  const cv::Mat volume(std::vector<int>{2, 3, 4}, CV_16FC2);
  const View<float16> view = opencv::wrap<float16>(volume);
  CHECK(view.shape() == Shape{2, 3, 4, 2});
  const cv::Mat back = opencv::mat(view);
  CHECK(back.data == volume.data);
  CHECK(back.size == volume.size);
  CHECK(back.type() == volume.type());
}

TEST_CASE("a view holds a reference to its Mat, and a Mat to its view", "[opencv]") {
  const cv::Mat image(2, 2, CV_32SC1);
  {
    cv::Mat second = opencv::mat(opencv::wrap<std::int32_t>(image));
    const cv::Mat row = second.row(1);
    second.release();
    CHECK(image.u->refcount == 2);
  }
  CHECK(image.u->refcount == 1);
}

TEST_CASE("OpenCV writes into a slice of a tensor", "[opencv]") {
  const Tensor<float> x = from_host(std::vector<float>(8, 0), {2, 4}, Device::cpu());
  const cv::Mat middle = opencv::mat(slice(x, 1, 1, 3));

  cv::resize(cv::Mat(1, 1, CV_32FC1, cv::Scalar(7)), middle, middle.size());

  CHECK(x.to_vector() == std::vector<float>{0, 7, 7, 0, 0, 7, 7, 0});
}

TEST_CASE("opencv::mat takes one column, and an empty image", "[opencv]") {
  const Tensor<float> x = from_host(std::vector<float>{1, 2, 3}, {1, 3}, Device::cpu());
  CHECK(opencv::mat(transpose(x)).at<float>(2, 0) == 3);
  const cv::Mat empty = opencv::mat(slice(x, 0, 0, 0));
  CHECK(empty.size() == cv::Size(3, 0));
  CHECK(opencv::wrap<float>(empty).shape() == Shape{0, 3, 1});
}

TEST_CASE("what a Mat cannot describe is refused", "[opencv]") {
  const Tensor<float> x = uninitialized<float>({4, 4, 3}, Device::cpu());
  CHECK(throws<ArgumentError>([&] { opencv::mat(to_nchw(x)); }, {"opencv::mat", "strides", "clone()"}));
  CHECK(throws<ArgumentError>([&] { opencv::mat(flip(x, 0)); }, {"[-12, 3, 1]"}));
  CHECK(throws<ArgumentError>([&] { opencv::mat(slice(x, 2, 0, 2)); }, {"packed pixels"}));
  CHECK(throws<ShapeError>([&] { opencv::mat(reshape(x, {48})); }, {"[48]", "[H, W]"}));
  CHECK(throws<ShapeError>([] { opencv::mat(uninitialized<float>({1, 1, 640}, Device::cpu())); }, {"640 channels"}));
  CHECK(throws<ArgumentError>([] { opencv::wrap<float>(cv::Mat(2, 2, CV_8UC3)); }, {"opencv::wrap", "CV_8U", "float"}));
  CHECK(throws<ArgumentError>([] { opencv::wrap<std::uint8_t>(cv::Mat()); }, {"cv::imread"}));
}

TEST_CASE("OpenCV's functions still resolve beside Sinter's of the same name", "[opencv]") {
  using namespace cv;
  const Mat image = (Mat_<float>(1, 4) << 1, 5, 2, 3);
  const Mat columns = (Mat_<float>(1, 2) << 3, 1);
  const Mat rows = Mat::zeros(1, 2, CV_32FC1);
  const Mat element = Mat::ones(1, 3, CV_8UC1);
  std::vector<float> result;

  dilate(image, result, element);
  CHECK(result == std::vector<float>{5, 5, 5, 3});
  erode(image, result, element);
  CHECK(result == std::vector<float>{1, 1, 2, 2});
  remap(image, result, columns, rows, INTER_NEAREST);
  CHECK(result == std::vector<float>{3, 5});

  const Tensor<float> x = from_host({1.f, 5.f, 2.f, 3.f}, {1, 4, 1}, Device::cpu());
  CHECK(dilate(x, Layout::nhwc, {.size = {1, 3}}).to_vector() == std::vector<float>{5, 5, 5, 3});
  CHECK(erode(x, Layout::nhwc, {.size = {1, 3}}).to_vector() == std::vector<float>{1, 1, 2, 2});
  const Tensor<float> map = from_host({3.f, 1.f}, {1, 2}, Device::cpu());
  CHECK(remap(x, Layout::nhwc, map, map * 0).to_vector() == std::vector<float>{3, 5});
}
