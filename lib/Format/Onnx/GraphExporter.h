// Turns ops of the onnx dialect into an ONNX graph.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHEXPORTER_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHEXPORTER_H

#include "../EqualWeights.h"
#include "LocalFunctions.h"
#include "ModelFile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::paddle {

/// An initializer of the main graph. Its data stays where it is until the file
/// is written.
struct OnnxWeight {
  onnx_file::Tensor header;
  std::optional<HostTensor> data;
};

class GraphExporter {
public:
  explicit GraphExporter(int64_t opset) : opset(opset) {}

  /// Fills all of `graph` but its initializers.
  LogicalResult run(func::FuncOp function, onnx_file::Graph &graph);

  std::vector<OnnxWeight> weights;
  /// The nodes of defined ops.
  std::vector<FunctionCall> calls;
  /// The other domains that nodes belong to.
  llvm::SetVector<StringRef> domains;
  bool usesDefaultDomain = false;
  /// Whether the graph holds something whose needs we cannot tell.
  bool isOpaque = false;

private:
  LogicalResult assignNames(func::FuncOp function);
  std::string claim(StringRef wanted);
  LogicalResult addWeight(Attribute value, StringRef name, Location loc,
                          onnx_file::Graph *subgraph);
  LogicalResult writeConstant(Value result, Attribute value,
                              onnx_file::Graph *subgraph);
  LogicalResult writeAttribute(Attribute value, Location loc,
                               onnx_file::Attribute &attribute);
  LogicalResult writeNode(Operation *op, onnx_file::Graph &graph);
  LogicalResult writeCall(Operation *op, onnx_file::Graph &graph);
  LogicalResult writeBlock(Block &block, onnx_file::Graph &graph);
  void describePort(DictionaryAttr attributes, onnx_file::ValueInfo &info);

  int64_t opset;
  DenseMap<Value, std::string> names;
  /// For each name that is taken, the last suffix tried on it.
  llvm::StringMap<unsigned> taken;
  llvm::StringSet<> nodeNames;
  /// The first constant of each large weight.
  EqualWeights<Value> firstConstants;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_GRAPHEXPORTER_H
