#include "paddle-mlir/CodeGen/Support.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Dtype.h"

using namespace mlir;
using namespace mlir::paddle;

/// Empty if the op can be compiled, or only follows from another obstacle.
static std::string explain(Operation *op) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getReason().value_or("").str();
  if (isa<ParameterOp>(op))
    return missingWeightsReason.str();
  if (isa<onnx::NodeOp>(op) && onnx::getOpType(op) == "Constant")
    return "this constant is sparse, or of a type that cannot be compiled";
  if (auto reason = op->getAttrOfType<StringAttr>(onnx::unconvertedAttrName))
    return ("this " + onnx::getOpType(op) +
            " cannot be compiled: " + reason.getValue())
        .str();
  if (auto node = dyn_cast<onnx::NodeOp>(op);
      node && !llvm::is_contained({"If", "Loop", "Scan"}, onnx::getOpType(op)))
    return ("the ONNX op '" +
            (node.getDomain() ? node.getDomain()->str() + "." : "") +
            node.getOpType() + "' is not supported")
        .str();
  if (isa_and_present<onnx::OnnxDialect>(op->getDialect()) ||
      isa<func::ReturnOp>(op))
    return "";
  if (!isa_and_present<PaddleDialect>(op->getDialect()))
    return ("the op '" + op->getName().getStringRef() + "' cannot be compiled")
        .str();
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      !HostTensor::get(op->getResult(0)))
    return "the data of this constant is missing or of the wrong size";
  return "";
}

SmallVector<Obstacle> paddle::findObstacles(func::FuncOp function) {
  SmallVector<Obstacle> obstacles;
  auto add = [&](const std::string &reason, Location loc) {
    auto *found = llvm::find_if(obstacles, [&](const Obstacle &other) {
      return other.reason == reason;
    });
    if (found != obstacles.end())
      ++found->count;
    else if (!reason.empty())
      obstacles.push_back({reason, loc, 1});
  };
  // Callers find inputs and outputs by name.
  llvm::StringMap<Value> inputs, outputs;
  for (BlockArgument input : function.getArguments()) {
    std::string name = getInputName(function, input.getArgNumber());
    auto type = dyn_cast<TensorType>(input.getType());
    if (!type || !findDtype(type.getElementType()))
      add("the input '" + name +
              "' is not a tensor of a type that can be compiled",
          input.getLoc());
    else if (!type.hasRank())
      add("the input '" + name + "' must be a tensor of known rank" +
              needsShapesHint.str(),
          input.getLoc());
    if (!inputs.try_emplace(name, input).second)
      add("two inputs have the name '" + name + "'", input.getLoc());
  }
  for (OpOperand &output : function.front().getTerminator()->getOpOperands())
    if (std::string name = getOutputName(function, output.getOperandNumber());
        outputs.try_emplace(name, output.get()).first->second != output.get())
      add("two different outputs have the name '" + name + "'",
          output.getOwner()->getLoc());
  // What an op of another dialect holds is no obstacle of its own.
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<IfOp, WhileOp, FusedOp>(op) ? WalkResult::advance()
                                           : WalkResult::skip();
  });
  // A sequence may only be left for want of its reader.
  auto isSequence = [](Operation *op) {
    StringRef name = onnx::getOpType(op);
    return op->getNumResults() > 0 &&
           isa<NoneType>(op->getResult(0).getType()) &&
           (name.contains_insensitive("sequence") || name == "Optional") &&
           !llvm::is_contained({"SequenceAt", "SequenceLength",
                                "ConcatFromSequence", "ReverseSequence"},
                               name);
  };
  for (Operation *op : ops)
    if (!isSequence(op))
      add(explain(op), op->getLoc());
  if (obstacles.empty())
    for (Operation *op : ops)
      add(explain(op), op->getLoc());
  if (obstacles.empty())
    for (Operation *op : ops)
      if (isa_and_present<onnx::OnnxDialect>(op->getDialect()) ||
          isa<OpaqueOp>(op))
        add("the model holds ops that were not converted to the paddle dialect",
            op->getLoc());
  return obstacles;
}
