#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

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

/// Copies the ops that compute `value` from what `mapping` holds, operands
/// first. Returns a value that is not computed from those, or null.
static Value copyUpTo(Value value, IRMapping &mapping, OpBuilder &builder) {
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    Operation *op = pending.back().getDefiningOp();
    if (mapping.contains(pending.back())) {
      pending.pop_back();
      continue;
    }
    if (!op || (op->getNumRegions() > 0 && !isa<FusedOp>(op)))
      return pending.back();
    size_t waiting = pending.size();
    for (Value operand : llvm::reverse(op->getOperands()))
      if (!mapping.contains(operand))
        pending.push_back(operand);
    if (pending.size() == waiting)
      builder.clone(*op, mapping);
  }
  return {};
}

FusedOp paddle::buildDefinedOp(GraphBuilder &b, StringRef name,
                               ValueRange inputs, ValueRange results,
                               DictionaryAttr attributes) {
  if (!isQualifiedName(name))
    b.fail("'" + name + "' is not of the form 'domain.Name'");
  for (ValueRange values : {inputs, results})
    if (!llvm::all_of(values.getTypes(), llvm::IsaPred<RankedTensorType>))
      b.fail(name + " needs tensors of known rank");
  if (b.hasFailed())
    return {};
  OperationState state(b.getLoc(), FusedOp::getOperationName(), inputs,
                       results.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  OpBuilder inside(b.getContext());
  inside.setInsertionPointToEnd(&body);
  IRMapping mapping;
  for (Value input : inputs)
    mapping.map(input, body.addArgument(input.getType(), input.getLoc()));
  for (Value result : results) {
    if (Value stray = copyUpTo(result, mapping, inside)) {
      b.fail("the body of " + name +
             " reads a tensor that is none of its inputs, from " +
             describe(stray.getLoc()));
      return {};
    }
  }
  YieldOp::create(inside, b.getLoc(),
                  llvm::map_to_vector(results, [&](Value result) {
                    return mapping.lookup(result);
                  }));
  auto op = cast<FusedOp>(b.getBuilder().create(state));
  op.setOpType(name);
  if (attributes && !attributes.empty())
    op.setAttrsAttr(attributes);
  return succeeded(b.adopt(op)) ? op : nullptr;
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
