// Each use of a defined op has a body of its own, built for its attributes and
// shapes, but a function is shared by all nodes of its name. So where the
// bodies of one name differ in a constant or an attribute, that becomes a
// further attribute of the calls: `silu(x) * 2` and `silu(x) * 3` are one
// function. Where they differ in their nodes, the later ones get a name with a
// number. ONNX's overloads would keep the name, but not every runtime heeds
// them.

#include "LocalFunctions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

#include <map>

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct Use {
  onnx_file::Node *node;
  onnx_file::Function function;
};
} // namespace

static onnx_file::Function toFunction(const FunctionCall &call) {
  onnx_file::Function function;
  function.set_domain(call.node->domain());
  function.set_name(call.node->op_type());
  for (const onnx_file::ValueInfo &input : call.body.input())
    function.add_input(input.name());
  for (const onnx_file::ValueInfo &output : call.body.output())
    function.add_output(output.name());
  // A function has no initializers.
  for (const onnx_file::Tensor &tensor : call.body.initializer()) {
    onnx_file::Node &constant = *function.add_node();
    constant.set_op_type("Constant");
    constant.add_output(tensor.name());
    onnx_file::Attribute &value = *constant.add_attribute();
    value.set_name("value");
    value.set_type(onnx_file::Attribute::TENSOR);
    *value.mutable_t() = tensor;
    value.mutable_t()->clear_name();
  }
  function.mutable_node()->MergeFrom(call.body.node());
  return function;
}

/// Leaves only the attribute's name and kind.
static void clearValue(onnx_file::Attribute &attribute) {
  onnx_file::Attribute blank;
  blank.set_name(attribute.name());
  blank.set_type(attribute.type());
  attribute = blank;
}

/// What functions must share to be written as one.
static std::string getOutline(onnx_file::Function function) {
  for (onnx_file::Node &node : *function.mutable_node())
    for (onnx_file::Attribute &attribute : *node.mutable_attribute())
      if (!attribute.has_g())
        clearValue(attribute);
  return function.SerializeAsString();
}

/// One function for all `uses`, whose nodes get the values that differ.
static onnx_file::Function merge(ArrayRef<Use> uses) {
  onnx_file::Function merged = uses.front().function;
  for (int i = 0; i < merged.node_size(); ++i) {
    for (int j = 0; j < merged.node(i).attribute_size(); ++j) {
      auto values = llvm::map_range(uses, [&](const Use &use) {
        return use.function.node(i).attribute(j).SerializeAsString();
      });
      if (llvm::all_equal(llvm::to_vector(values)))
        continue;
      onnx_file::Attribute &shared =
          *merged.mutable_node(i)->mutable_attribute(j);
      std::string name = "body_" + std::to_string(i) + "_" + shared.name();
      for (const Use &use : uses) {
        onnx_file::Attribute &passed = *use.node->add_attribute();
        passed = use.function.node(i).attribute(j);
        passed.set_name(name);
      }
      clearValue(shared);
      shared.set_ref_attr_name(name);
    }
  }
  for (const Use &use : uses)
    for (const onnx_file::Attribute &attribute : use.node->attribute())
      if (!llvm::is_contained(merged.attribute(), attribute.name()))
        merged.add_attribute(attribute.name());
  return merged;
}

void paddle::addLocalFunctions(ArrayRef<FunctionCall> calls,
                               onnx_file::Model &model) {
  llvm::MapVector<std::string, std::vector<Use>,
                  std::map<std::string, unsigned>>
      byOutline;
  std::map<std::pair<std::string, std::string>, unsigned> timesNamed;
  for (const FunctionCall &call : calls) {
    onnx_file::Function function = toFunction(call);
    timesNamed[{function.domain(), function.name()}] = 0;
    byOutline[getOutline(function)].push_back({call.node, function});
  }
  for (const std::vector<Use> &uses : llvm::make_second_range(byOutline)) {
    onnx_file::Function &function = *model.add_functions() = merge(uses);
    *function.mutable_opset_import() = model.opset_import();
    std::string name = function.name();
    unsigned &times = timesNamed[{function.domain(), name}];
    if (times++ == 0)
      continue;
    while (!timesNamed
                .try_emplace(
                    {function.domain(), name + "_" + std::to_string(times)}, 1)
                .second)
      ++times;
    function.set_name(name + "_" + std::to_string(times));
    for (const Use &use : uses)
      use.node->set_op_type(function.name());
  }
}
