#include "paddle-mlir/Dialect/Paddle/Fused.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::paddle;

FusedOp paddle::buildFused(OpBuilder &builder, Location loc,
                           ArrayRef<Operation *> ops, ValueRange results) {
  OperationState state(loc, FusedOp::getOperationName());
  state.addTypes(results.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  OpBuilder inside(builder.getContext());
  inside.setInsertionPointToEnd(&body);
  IRMapping mapping;
  auto bringIn = [&](Value value) {
    if (!mapping.contains(value)) {
      state.addOperands(value);
      mapping.map(value, body.addArgument(value.getType(), value.getLoc()));
    }
    return mapping.lookup(value);
  };
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      bringIn(operand);
    inside.clone(*op, mapping);
  }
  YieldOp::create(inside, loc, llvm::map_to_vector(results, bringIn));
  return cast<FusedOp>(builder.create(state));
}

Value paddle::lookOutOfFused(Value value) {
  while (auto argument = dyn_cast<BlockArgument>(value)) {
    auto group =
        dyn_cast_if_present<FusedOp>(argument.getOwner()->getParentOp());
    // The verifier of an op in the body may run on one that is malformed.
    if (!group || argument.getArgNumber() >= group.getNumOperands())
      break;
    value = group.getOperand(argument.getArgNumber());
  }
  return value;
}

Value paddle::lookThroughFused(Value value) {
  value = lookOutOfFused(value);
  while (auto group = value.getDefiningOp<FusedOp>())
    value = lookOutOfFused(group.getBody()->getTerminator()->getOperand(
        cast<OpResult>(value).getResultNumber()));
  return value;
}

void paddle::inlineFused(FusedOp group) {
  Operation *yield = group.getBody()->getTerminator();
  IRRewriter rewriter(group.getContext());
  rewriter.inlineBlockBefore(group.getBody(), group, group.getInputs());
  rewriter.replaceOp(group, yield->getOperands());
  rewriter.eraseOp(yield);
}

void paddle::inlineAllFused(Operation *root) { root->walk(inlineFused); }
