#include <Eigen/Core>
#include <sinter/interop/eigen.hpp>
#include <utility>
#include <vector>

#include "support/support.hpp"

using namespace sinter;
using namespace sinter::test;

using RowMajorMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

TEMPLATE_TEST_CASE("eigen::wrap keeps (row, column) in either storage order", "[eigen]", Eigen::MatrixXf,
                   RowMajorMatrix) {
  TestType matrix{{1, 2, 3}, {4, 5, 6}};

  CHECK(eigen::wrap(matrix).shape() == Shape{2, 3});
  CHECK(eigen::wrap(matrix).to_vector() == std::vector<float>{1, 2, 3, 4, 5, 6});
  CHECK(eigen::wrap(matrix.transpose()).to_vector() == std::vector<float>{1, 4, 2, 5, 3, 6});
  CHECK(eigen::wrap(matrix.row(1)).shape() == Shape{3});
  CHECK(eigen::wrap(matrix.row(1)).to_vector() == std::vector<float>{4, 5, 6});
  CHECK(eigen::wrap(matrix.col(1)).to_vector() == std::vector<float>{2, 5});
  STATIC_REQUIRE(std::same_as<decltype(eigen::wrap(std::as_const(matrix))), View<const float>>);

  const View<float> block = eigen::wrap(matrix.rightCols(2));
  block.assign(block * 10);
  CHECK(eigen::wrap(matrix).to_vector() == std::vector<float>{1, 20, 30, 4, 50, 60});
  CHECK(matrix(1, 2) == 60);
}

TEST_CASE("eigen::wrap takes strided maps and Eigen's 16-bit floats", "[eigen]") {
  const std::vector<float> memory{1, 0, 2, 0, 0, 3, 0, 4};
  const Eigen::Map<const Eigen::Matrix2f, 0, Eigen::Stride<5, 2>> strided(memory.data());
  CHECK(eigen::wrap(strided).to_vector() == std::vector<float>{1, 3, 2, 4});

  Eigen::Array<Eigen::half, 1, 1> half(Eigen::half(1.5f));
  const View<float16> view = eigen::wrap(half);
  CHECK(static_cast<float>(view.item()) == 1.5f);
  CHECK(eigen::map(view).data() == half.data());
}

TEMPLATE_TEST_CASE("eigen::map reads and writes a view in either storage order", "[eigen]", Eigen::MatrixXf,
                   RowMajorMatrix) {
  const Tensor<float> x = from_host(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3}, Device::cpu());
  CHECK(eigen::map<TestType>(x)(0, 2) == 3);
  CHECK(eigen::map<TestType>(transpose(x))(2, 0) == 3);
  CHECK(eigen::map<TestType>(flip(x, 1))(1, 0) == 6);

  eigen::map<TestType>(slice(x, 1, 0, 2)) = Eigen::Matrix2f::Identity();
  CHECK(x.to_vector() == std::vector<float>{1, 0, 3, 0, 1, 6});
  eigen::map<TestType>(select(x, 0, 0)) = eigen::map<TestType>(select(x, 0, 1));
  CHECK(x.to_vector() == std::vector<float>{0, 1, 6, 0, 1, 6});
}

TEST_CASE("eigen::map makes vectors, and keeps a temporary tensor alive", "[eigen]") {
  const auto column = eigen::map<Eigen::Vector3f>(from_host({1.f, 2.f, 3.f}, Device::cpu()));
  const View<const float> other = from_host({4.f, 0.f, 5.f, 0.f, 6.f}, Device::cpu());
  const auto row = eigen::map<Eigen::RowVectorXf>(slice(other, 0, 0, 5, 2));

  CHECK(row.dot(column) == 32);
  CHECK(eigen::map(other).rows() == 5);
  CHECK(eigen::wrap(column).to_vector() == std::vector<float>{1, 2, 3});
  STATIC_REQUIRE(std::same_as<decltype(eigen::map(other).data()), const float*>);
}

TEST_CASE("a shape that the Eigen type cannot have is refused", "[eigen]") {
  const Tensor<float> x = uninitialized<float>({2, 3}, Device::cpu());
  CHECK(throws<ShapeError>([&] { eigen::map(unsqueeze(x, 0)); }, {"eigen::map", "[1, 2, 3]", "1 or 2 axes"}));
  CHECK(throws<ShapeError>([&] { eigen::map<Eigen::Matrix3f>(x); }, {"[2, 3]", "[3, 3]"}));
}
