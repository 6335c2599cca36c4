#include "optimized/network.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "optimized/moves.h"

namespace qverify::optimized {
namespace {

using ::testing::ElementsAre;

constexpr int64_t kLength = 6400;

Tensor Filled(int64_t code) {
  return Tensor::OfInts(DType::kUInt8, {kLength}, std::vector<int64_t>(kLength, code));
}

TensorList Sum(const TensorList& terms) {
  int64_t sum = 1;
  for (const Tensor& term : terms) sum += term.IntAt(kLength - 1);
  return {Filled(sum)};
}

// Adds a step that gives 1 more than the sum of those values, and returns its own.
size_t AddSum(Graph& graph, const std::vector<size_t>& inputs) {
  TensorList terms;
  for (const size_t input : inputs) terms.push_back(graph.values[input]);
  const size_t output = graph.values.size();
  graph.values.push_back(Sum(terms).front());
  graph.steps.push_back({"step " + std::to_string(output),
                         UnplannedCall(Sum, terms, {graph.values.back()}),
                         inputs,
                         {output}});
  return output;
}

Graph Chain(size_t steps) {
  Graph graph = {.values = {Filled(0)}};
  for (size_t value = 0; value < steps; ++value) graph.outputs = {AddSum(graph, {value})};
  return graph;
}

TEST(Network, UsesTheMemoryOfADeadTensorAgain) {
  const Graph graph = Chain(20);
  const Network network(graph, nullptr);
  EXPECT_EQ(network.Check(), std::nullopt);
  EXPECT_LT(network.memory_bytes(), 4 * kLength);
}

TEST(Network, KeepsATensorUntilItsLastReaderAndTheInputForTheNextRun) {
  Graph graph = Chain(9);
  graph.outputs = {AddSum(graph, {2, 9})};
  const Network network(graph, nullptr);
  network.Run();
  EXPECT_EQ(network.Check(), std::nullopt);
}

TEST(Network, NamesTheFirstStepThatDiffers) {
  Graph graph = Chain(5);
  graph.values[3] = graph.values[4] = Filled(77);
  EXPECT_EQ(Network(graph, nullptr).Check(), "step 3 differs from the reference");
}

Tensor Counting(int64_t first, int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return Tensor::OfInts(DType::kInt16, {count}, values);
}

TEST(CopyingCall, LearnsWhereEachElementComesFrom) {
  const auto shuffle = [](const TensorList& in) {
    return TensorList{Tensor::OfInts(DType::kInt16, {4},
                                     {in[1].IntAt(39999), -7, in[0].IntAt(1), in[1].IntAt(0)})};
  };
  PreparedCall call = *CopyingCall(shuffle, {Counting(500, 3), Counting(-20000, 40000)});
  ASSERT_TRUE(call.Run().ok());
  EXPECT_THAT(call.Outputs().begin()->second.Ints(), ElementsAre(19999, -7, 501, -20000));
}

TEST(CopyingCall, IsNotNeededWhereTheBytesStayInPlace) {
  EXPECT_FALSE(CopyingCall([](const TensorList& in) { return in; }, {Counting(0, 300)}));
}

}  // namespace
}  // namespace qverify::optimized
