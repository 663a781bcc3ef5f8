#include "OldOpsets.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// Upgrades one node. New nodes go to the graph's end, since the importer
/// sorts.
class Upgrader {
public:
  Upgrader(onnx_file::Graph &graph, onnx_file::Node &node)
      : graph(graph), node(node) {}
  /// Why the node has no form in opset 7, or "".
  std::string run(int64_t opset);

private:
  std::optional<onnx_file::Attribute> take(StringRef name);
  onnx_file::Node &add(StringRef type, ArrayRef<std::string> inputs);
  std::string compute(StringRef type, ArrayRef<std::string> inputs) {
    return add(type, inputs).output(0);
  }
  std::string constant(ArrayRef<int64_t> values);
  void alignSecondInput(int64_t axis);

  onnx_file::Graph &graph;
  onnx_file::Node &node;
};
} // namespace

static onnx_file::Attribute &addAttribute(onnx_file::Node &node, StringRef name,
                                          onnx_file::Attribute::Kind type) {
  onnx_file::Attribute &attribute = *node.add_attribute();
  attribute.set_name(name.str());
  attribute.set_type(type);
  return attribute;
}

std::optional<onnx_file::Attribute> Upgrader::take(StringRef name) {
  auto &attributes = *node.mutable_attribute();
  auto found = llvm::find_if(
      attributes, [&](const auto &given) { return given.name() == name; });
  if (found == attributes.end())
    return std::nullopt;
  onnx_file::Attribute taken = *found;
  attributes.erase(found);
  return taken;
}

onnx_file::Node &Upgrader::add(StringRef type, ArrayRef<std::string> inputs) {
  onnx_file::Node &added = *graph.add_node();
  added.set_op_type(type.str());
  added.mutable_input()->Add(inputs.begin(), inputs.end());
  added.add_output(node.output(0) + "/opset7_" +
                   std::to_string(graph.node_size()));
  return added;
}

std::string Upgrader::constant(ArrayRef<int64_t> values) {
  onnx_file::Node &added = add("Constant", {});
  addAttribute(added, "value_ints", onnx_file::Attribute::INTS)
      .mutable_ints()
      ->Add(values.begin(), values.end());
  return added.output(0);
}

/// The second input once broadcast from `axis` of the first on, and now does so
/// from the end. It gains axes of size 1, whose number conversion folds.
void Upgrader::alignSecondInput(int64_t axis) {
  std::string sizes = compute("Shape", {node.input(1)}),
              rank = compute("Shape", {compute("Shape", {node.input(0)})}),
              rest = compute(
                  "Sub", {axis < 0 ? constant({0}) : rank, constant({axis})}),
              missing = compute("Sub", {rest, compute("Shape", {sizes})});
  // An input that already has the first one's rank gains none.
  onnx_file::Node &isShort = add("Cast", {missing});
  addAttribute(isShort, "to", onnx_file::Attribute::INT).set_i(1);
  onnx_file::Node &count = add("Cast", {compute("Relu", {isShort.output(0)})});
  addAttribute(count, "to", onnx_file::Attribute::INT).set_i(7);
  onnx_file::Node &shape =
      add("Concat", {sizes, compute("Tile", {constant({1}), count.output(0)})});
  addAttribute(shape, "axis", onnx_file::Attribute::INT).set_i(0);
  node.set_input(1, compute("Reshape", {node.input(1), shape.output(0)}));
}

std::string Upgrader::run(int64_t opset) {
  StringRef type = node.op_type();
  auto isOneOf = [&](ArrayRef<StringRef> types) {
    return llvm::is_contained(types, type);
  };
  if (!isDefaultDomain(node.domain()) || onnx::findSchema(type, opset) ||
      node.output().empty())
    return "";
  if (isOneOf(
          {"Cast", "GlobalLpPool", "LpPool", "Pad", "Selu", "Split", "Tile"}) ||
      (type == "GRU" && opset < 3))
    return "it had another form";
  // These said nothing about the result.
  take("consumed_inputs");
  take("output_sequence");
  if (auto isTest = take("is_test"); isTest && isTest->i() == 0)
    return "it is in training mode";
  std::optional<onnx_file::Attribute> broadcasts = take("broadcast");
  if (isOneOf({"Add", "And", "Div", "Equal", "Greater", "Less", "Mul", "Or",
               "Pow", "Sub", "Xor"})) {
    if (auto axis = take("axis");
        axis && broadcasts && broadcasts->i() != 0 && node.input_size() == 2)
      alignSecondInput(axis->i());
  } else if (type == "PRelu" && node.input_size() == 2) {
    alignSecondInput(1);
  } else if (type == "Concat") {
    std::optional<onnx_file::Attribute> axis = take("axis");
    addAttribute(node, "axis", onnx_file::Attribute::INT)
        .set_i(axis ? axis->i() : 1);
  } else if (auto shape = type == "Reshape" ? take("shape") : std::nullopt) {
    node.add_input(constant(llvm::to_vector_of<int64_t>(shape->ints())));
  } else if (type == "Upsample") {
    auto height = take("height_scale"), width = take("width_scale"),
         mode = take("mode");
    if (!height || !width)
      return "it lacks a scale";
    onnx_file::Attribute &scales =
        addAttribute(node, "scales", onnx_file::Attribute::FLOATS);
    for (float scale : {1.0F, 1.0F, height->f(), width->f()})
      scales.add_floats(scale);
    if (mode)
      addAttribute(node, "mode", onnx_file::Attribute::STRING)
          .set_s(mode->s() == "bilinear" ? "linear" : mode->s());
  }
  return "";
}

llvm::Error paddle::upgradeGraph(onnx_file::Graph &graph, int64_t opset) {
  for (int i = 0, count = graph.node_size(); i < count; ++i) {
    onnx_file::Node &node = *graph.mutable_node(i);
    for (onnx_file::Attribute &attribute : *node.mutable_attribute())
      if (llvm::Error error = attribute.has_g()
                                  ? upgradeGraph(*attribute.mutable_g(), opset)
                                  : llvm::Error::success())
        return error;
    if (std::string reason = Upgrader(graph, node).run(opset); !reason.empty())
      return llvm::createStringError("opset " + Twine(opset) +
                                     " is not supported for " + node.op_type() +
                                     " (node " + Twine(i) + "), since " +
                                     reason + ": convert the model to opset " +
                                     Twine(onnx::oldestOpset) + " or later");
  }
  return llvm::Error::success();
}
