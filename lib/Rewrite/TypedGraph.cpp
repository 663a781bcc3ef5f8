#include "paddle-mlir/Rewrite/TypedGraph.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isNode(Operation *op) {
  return isa_and_present<onnx::OnnxDialect>(op->getDialect()) &&
         !isa<onnx::ConstantOp, onnx::NoneOp, onnx::YieldOp>(op);
}

const OnnxExpander &TypedGraph::getExpander() {
  return expander ? *expander : expander.emplace(context);
}

bool TypedGraph::isGuessed(Value value) const {
  return value.getDefiningOp() && isNode(value.getDefiningOp()) &&
         !inferred.contains(value);
}

std::string TypedGraph::addNode(Operation *node) {
  OpBuilder builder(node);
  GraphBuilder b(builder, shapes, node->getLoc());
  SmallVector<Value> values = getExpander().expand(node, b);
  std::string error = b.getError();
  shapes.forget(node);
  for (auto [result, value] : llvm::zip_equal(node->getResults(), values)) {
    inferred.erase(result);
    auto type = value && error.empty()
                    ? dyn_cast<RankedTensorType>(value.getType())
                    : nullptr;
    if (!type)
      continue;
    inferred.insert(result);
    describeAs(result, value, shapes);
  }
  b.rollBack();
  return error;
}

LogicalResult TypedGraph::addAll(Operation *root) {
  std::string error;
  // Expanding a node puts ops beside it, which a walk must not meet.
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    if (!isNode(op)) {
      if (failed(shapes.add(op, error)))
        return emitError(op->getLoc(), error);
      continue;
    }
    for (Value result : op->getResults()) {
      declaredTypes.emplace_back(result, result.getType());
      markGuessed(result);
    }
    if (canExpandOnnx(op))
      addNode(op);
  }
  return success();
}

void TypedGraph::retryNodes(Operation *root) {
  SmallVector<Operation *> nodes;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getNumResults() > 0 && isGuessed(op->getResult(0)))
      nodes.push_back(op);
  });
  for (Operation *node : nodes)
    if (canExpandOnnx(node))
      addNode(node);
}

void TypedGraph::restoreTypes() {
  for (auto [value, type] : std::exchange(declaredTypes, {}))
    value.setType(type);
}
