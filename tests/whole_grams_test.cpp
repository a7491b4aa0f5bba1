// The CUDA back end's Gram matrix of whole numbers, against plain loops.

#include <cstdint>

#include "backend/module.hpp"
#include "support/on_double.hpp"
#include "support/tables.hpp"

namespace gprelm::test {
namespace {

using detail::Backend;
using detail::largest_whole;
using detail::padded;
using detail::WholeBlock;
using WholeValue = std::function<int(Index feature, Index row)>;

/// A block's bytes as `round_rows` leaves them, with rubbish wherever it promises nothing.
std::vector<std::int8_t> cuda_bytes(const WholeBlock& block, const std::vector<int>& values) {
  std::vector<std::int8_t> bytes(WholeBlock::bytes(block.width, block.count), 77);
  for (Index feature = 0; feature < padded(block.width); ++feature) {
    for (Index row = 0; row < padded(block.count); ++row) {
      const bool real = feature < block.width && row < block.count;
      const int value = real ? values[feature * block.count + row] : 0;
      const auto low = static_cast<std::int8_t>(value);
      bytes[block.cuda_offset(feature, row, 0)] = low;
      if (block.bits == 8) continue;
      bytes[block.cuda_offset(feature, row, 1)] = static_cast<std::int8_t>((value - low) / 256);
    }
  }
  return bytes;
}

/// Adds the block to sums that are not zero and whose columns lie apart.
void expect_exact_gram(Backend& gpu, WholeBlock block, const WholeValue& value) {
  SCOPED_TRACE(testing::Message() << block.width << " x " << block.count << ", " << block.bits);
  std::vector<int> values;
  for (Index feature = 0; feature < block.width; ++feature) {
    for (Index row = 0; row < block.count; ++row) values.push_back(value(feature, row));
  }
  const auto memory = detail::upload<std::int8_t>(gpu, cuda_bytes(block, values));
  block.data = const_cast<std::int8_t*>(memory.get());
  const Index order = padded(block.width);
  const Index stride = order + 3;
  constexpr std::int64_t start = -(std::int64_t{1} << 40) - 1;
  std::vector<std::int64_t> sums(stride * order, start);
  const auto gpu_sums = detail::upload<std::int64_t>(gpu, sums);
  gpu.whole_syrk(block, {const_cast<std::int64_t*>(gpu_sums.get()), order, order, stride});
  gpu.download(gpu_sums.get(), sums.data(), 8 * std::ssize(sums));

  for (Index j = 0; j < order; ++j) {
    for (Index i = j; i < stride; ++i) {
      std::int64_t expected = start;
      for (Index row = 0; row < block.count && i < block.width; ++row) {
        expected += std::int64_t{values[i * block.count + row]} * values[j * block.count + row];
      }
      ASSERT_EQ(sums[i + j * stride], expected) << "at " << i << ", " << j;
    }
  }
}

void expect_exact_random_gram(Backend& gpu, Index width, Index count, int bits) {
  const double limit = largest_whole(bits) + 0.99;
  const HostMatrix values = uniform(width, count, 5, -limit, limit);
  expect_exact_gram(gpu, {nullptr, width, count, bits}, [&](Index feature, Index row) {
    return static_cast<int>(values(feature, row));
  });
}

/// The largest values, and those whose low byte is -128, which has the largest square.
void expect_exact_extremes(Backend& gpu, Index count, int bits) {
  const int largest = largest_whole(bits);
  const int edge = bits == 8 ? largest : (largest + 128) / 256 * 256 - 128;
  const std::vector<int> values{largest, -largest, edge, -edge};
  expect_exact_gram(gpu, {nullptr, 5, count, bits}, [&](Index feature, Index row) {
    return values[(feature < 4 ? feature : row) % 4];
  });
}

std::unique_ptr<Backend> first_gpu() { return detail::cuda_module().open(0, 2); }

class WholeGrams : public WithGpu {};

TEST_F(WholeGrams, RaggedBlocksAreExactOn_cuda) {
  const auto gpu = first_gpu();
  for (const int bits : {8, 12, 14, 16}) {
    for (const auto [width, count] : {detail::Cell{1, 1},
                                      {16, 128},
                                      {17, 0},
                                      {33, 129},
                                      {47, 1024},
                                      {20, 3333},
                                      {150, 1601},
                                      {258, 1100},
                                      {530, 70}}) {
      expect_exact_random_gram(*gpu, width, count, bits);
    }
  }
}

TEST_F(WholeGrams, TheLargestValuesDoNotOverflowOn_cuda) {
  const auto gpu = first_gpu();
  for (const int bits : {8, 12, 14, 16}) {
    for (const Index count : {131071, 131072, 270001}) expect_exact_extremes(*gpu, count, bits);
  }
}

class RefusedGrams : public OnDouble {};

/// Without batches, one 32-bit sum takes a whole stretch of rows.
TEST_F(RefusedGrams, SingleProductsStandInForBatchesOn_cuda) {
  control("cuda_double_refuse_int8", 1);
  const auto gpu = first_gpu();
  const long refusals = cuda_double::count("int8_refusals");
  const long products = cuda_double::count("int8_products");
  // The block that meets the refusal has been cut up already: two batches, and the rows left over.
  expect_exact_random_gram(*gpu, 20, 3333, 8);
  EXPECT_EQ(cuda_double::count("int8_products") - products, 3);
  expect_exact_random_gram(*gpu, 20, 3333, 14);
  EXPECT_EQ(cuda_double::count("int8_products") - products, 4);
  for (const int bits : {8, 16}) expect_exact_extremes(*gpu, 270001, bits);
  EXPECT_EQ(cuda_double::count("int8_refusals") - refusals, 1);
}

TEST_F(RefusedGrams, OurOwnKernelStandsInForCublasOn_cuda) {
  control("cuda_double_refuse_int8", 2);
  const auto gpu = first_gpu();
  const long refusals = cuda_double::count("int8_refusals");
  for (const int bits : {8, 12, 14, 16}) expect_exact_random_gram(*gpu, 37, 1111, bits);
  expect_exact_extremes(*gpu, 140001, 16);
  EXPECT_EQ(cuda_double::count("int8_refusals") - refusals, 2);
}

}  // namespace
}  // namespace gprelm::test
