#include "NodeOrder.h"

using namespace mlir;
using namespace mlir::paddle;

/// Visits a node's inputs, and the names that its subgraphs take from outside.
static void forEachRead(const onnx_file::Node &node,
                        function_ref<void(StringRef)> visit) {
  for (const std::string &name : node.input())
    visit(name);
  for (const onnx_file::Attribute &attribute : node.attribute()) {
    if (!attribute.has_g())
      continue;
    const onnx_file::Graph &graph = attribute.g();
    DenseSet<StringRef> local;
    for (const onnx_file::ValueInfo &input : graph.input())
      local.insert(input.name());
    for (const onnx_file::Tensor &tensor : graph.initializer())
      local.insert(tensor.name());
    for (const onnx_file::SparseTensor &sparse : graph.sparse_initializer())
      local.insert(sparse.values().name());
    for (const onnx_file::Node &inner : graph.node())
      local.insert(inner.output().begin(), inner.output().end());
    auto visitOuter = [&](StringRef name) {
      if (!local.contains(name))
        visit(name);
    };
    for (const onnx_file::Node &inner : graph.node())
      forEachRead(inner, visitOuter);
    for (const onnx_file::ValueInfo &output : graph.output())
      visitOuter(output.name());
  }
}

NodeOrder paddle::orderNodes(const OnnxNodes &nodes,
                             function_ref<bool(StringRef)> isDefined) {
  DenseMap<StringRef, int> producers;
  for (auto [position, node] : llvm::enumerate(nodes))
    for (const std::string &name : node.output())
      if (!name.empty() && !isDefined(name))
        producers.try_emplace(name, position);

  // A depth-first search, on a stack of its own since a chain may be very long.
  // A node is open from when its producers are pushed until they are placed.
  enum State : uint8_t { Unseen, Open, Placed };
  std::vector<State> states(nodes.size(), Unseen);
  auto stack = llvm::to_vector(llvm::reverse(llvm::seq(nodes.size())));
  NodeOrder order;
  while (!stack.empty() && !order.cycle) {
    int position = stack.back();
    if (states[position] != Unseen) {
      stack.pop_back();
      if (std::exchange(states[position], Placed) == Open)
        order.positions.push_back(position);
      continue;
    }
    states[position] = Open;
    forEachRead(nodes[position], [&](StringRef name) {
      auto found = producers.find(name);
      if (found == producers.end() || states[found->second] == Placed)
        return;
      if (states[found->second] == Open)
        order.cycle = position;
      stack.push_back(found->second);
    });
  }
  return order;
}
