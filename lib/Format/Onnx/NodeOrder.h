// The order in which a graph's nodes can run. ONNX asks for it in the file, but
// some tools append nodes after their readers, and onnxruntime sorts them.

#ifndef PADDLE_MLIR_LIB_FORMAT_ONNX_NODEORDER_H
#define PADDLE_MLIR_LIB_FORMAT_ONNX_NODEORDER_H

#include "ModelFile.h"

namespace mlir::paddle {

using OnnxNodes = google::protobuf::RepeatedPtrField<onnx_file::Node>;

struct NodeOrder {
  /// Each node comes after those that it or its subgraphs read. Nodes that are
  /// in such an order already keep it.
  std::vector<int> positions;
  /// A node that depends on its own output. `positions` is then incomplete.
  std::optional<int> cycle;
};

/// `isDefined` says whether a name has a value before any of the nodes runs.
NodeOrder orderNodes(const OnnxNodes &nodes,
                     function_ref<bool(StringRef)> isDefined);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_ONNX_NODEORDER_H
