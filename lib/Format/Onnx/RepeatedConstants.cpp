// A name must be defined once, but exporters repeat constants. onnxruntime
// makes an initializer of every Constant node, and keeps one initializer of
// each name.

#include "GraphImporter.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::paddle;

/// Of two definitions that differ, onnxruntime takes the last up to this size.
/// Above it, it says so too but takes the first, and no answer is the right
/// one.
constexpr int64_t maxReplacedBytes = 127;

LogicalResult GraphImporter::addDefinition(StringRef name, Attribute value,
                                           Location loc) {
  if (!value)
    return failure();
  Attribute earlier = std::exchange(constants[name], value);
  if (!earlier || earlier == value)
    return success();
  std::optional<HostTensor> before = HostTensor::get(earlier),
                            now = HostTensor::get(value);
  bool areAlike = before && now && before->getType() == now->getType();
  if (areAlike && before->getBytes() == now->getBytes())
    return success();
  if (!areAlike ||
      getByteSize(now->getType().getShape(), now->getType().getElementType()) >
          maxReplacedBytes)
    return emitError(loc) << "'" << name
                          << "' is defined twice, with different values";
  emitWarning(loc) << "'" << name
                   << "' is defined twice, with different values: the last "
                      "counts, as in onnxruntime";
  return success();
}

LogicalResult GraphImporter::collectConstants(const onnx_file::Graph &graph) {
  // Most initializers are read only when a node needs them.
  llvm::StringMap<int> definitions;
  SmallVector<const onnx_file::Tensor *> tensors;
  for (const onnx_file::Tensor &tensor : graph.initializer()) {
    const onnx_file::Tensor *&last = initializers[tensor.name()];
    if (last && source.file.areEqual(*last, tensor))
      continue;
    tensors.push_back(last = &tensor);
    ++definitions[tensor.name()];
  }
  for (const onnx_file::SparseTensor &sparse : graph.sparse_initializer())
    ++definitions[sparse.values().name()];
  for (const onnx_file::Node &node : graph.node())
    if (isConstantNode(node))
      ++definitions[node.output(0)];
  // A Constant of an input's name is that input's default.
  if (!parent)
    for (const onnx_file::ValueInfo &input : graph.input())
      if (!initializers.contains(input.name()))
        ++definitions[input.name()];

  for (const onnx_file::Tensor *tensor : tensors) {
    if (definitions[tensor->name()] == 1)
      continue;
    Location loc = getLoc("initializer", tensor->name());
    if (failed(addDefinition(tensor->name(), readTensor(*tensor, loc), loc)))
      return failure();
  }
  for (const onnx_file::SparseTensor &sparse : graph.sparse_initializer()) {
    Location loc = getLoc("initializer", sparse.values().name());
    if (failed(addDefinition(sparse.values().name(), readSparse(sparse, loc),
                             loc)))
      return failure();
  }
  for (auto [position, node] : llvm::enumerate(graph.node())) {
    if (!isConstantNode(node) || definitions[node.output(0)] == 1)
      continue;
    Location loc = getLoc(describeNode(node, position), node.output(0));
    OwningOpRef<Operation *> op = create(node, {}, loc);
    if (!op)
      return failure();
    Attribute value = onnx::getNodeAttr(op.get(), "value");
    if (!value)
      return emitError(loc) << "'" << node.output(0) << "' is defined twice";
    if (failed(addDefinition(node.output(0), value, loc)))
      return failure();
  }
  return success();
}
