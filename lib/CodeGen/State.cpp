#include "State.h"
#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_MARKSTATE
#include "CodeGen/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral stateAttrName = "paddle.state";

/// The operand of the return that feeds `input`, or null.
static OpOperand *findSource(Value input) {
  auto argument = dyn_cast<BlockArgument>(input);
  auto model = argument
                   ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
                   : nullptr;
  auto position = model ? model.getArgAttrOfType<IntegerAttr>(
                              argument.getArgNumber(), stateAttrName)
                        : nullptr;
  return position && position.getValue().ult(model.getNumResults())
             ? &model.front().getTerminator()->getOpOperand(position.getInt())
             : nullptr;
}

/// The op that gives a group's result, or null.
static Operation *getRoot(Value result) {
  auto group = result.getDefiningOp<FusedOp>();
  return group ? group.getBody()->getTerminator()->getOperand(0).getDefiningOp()
               : nullptr;
}

Value paddle::findUpdatedState(Value result) {
  Operation *op = getRoot(result);
  if (!isa_and_present<ConcatOp, ScatterNdOp, PutAlongAxisOp, SetValueOp>(op))
    return {};
  Value input = lookOutOfFused(op->getOperand(0));
  OpOperand *source = findSource(input);
  // Any other output would be another name for the state's memory.
  if (!source || source->get() != result ||
      llvm::count(source->getOwner()->getOperands(), result) > 1)
    return {};
  bool isOnlyReader =
      op->getOperand(0).hasOneUse() &&
      llvm::all_of(input.getUsers(), [&](Operation *user) {
        auto group = dyn_cast<FusedOp>(user);
        return user == op->getParentOp() || isa<ShapeOp>(user) ||
               (group && isa<ShapeOp>(getRoot(group.getResult(0))));
      });
  return isa<ConcatOp>(op) || isOnlyReader ? input : Value();
}

std::optional<runtime::State> paddle::findState(Value input) {
  OpOperand *source = findSource(input);
  if (!source)
    return std::nullopt;
  auto concat = findUpdatedState(source->get()) == input
                    ? dyn_cast<ConcatOp>(getRoot(source->get()))
                    : nullptr;
  return runtime::State{cast<BlockArgument>(input).getArgNumber(),
                        source->getOperandNumber(),
                        concat ? resolveAxis(concat, concat.getAxis()) : -1};
}

SmallVector<int64_t> paddle::getStateOrder(Value input) {
  std::optional<runtime::State> state = findState(input);
  if (!state || state->axis < 0)
    return {};
  auto order = llvm::to_vector(llvm::seq(getRank(input)));
  std::rotate(order.begin(), order.begin() + state->axis,
              order.begin() + state->axis + 1);
  return order;
}

static LogicalResult markState(func::FuncOp model,
                               ArrayRef<std::string> pairs) {
  auto inputs =
      llvm::map_to_vector(llvm::seq(model.getNumArguments()),
                          [&](unsigned i) { return getInputName(model, i); });
  auto outputs =
      llvm::map_to_vector(llvm::seq(model.getNumResults()),
                          [&](unsigned i) { return getOutputName(model, i); });
  auto error = [&] { return emitError(model.getLoc()); };
  DenseSet<size_t> taken;
  for (StringRef pair : pairs) {
    // A name may hold an equals sign too.
    const auto *name = llvm::find_if(inputs, [&](const std::string &input) {
      return pair.starts_with(input + "=");
    });
    if (!pair.contains('='))
      return error() << "'" << pair << "' is not a state such as past=present";
    if (name == inputs.end())
      return error() << "the model has no input '" << pair.split('=').first
                     << "'; its inputs are: " << llvm::join(inputs, ", ");
    StringRef wanted = pair.drop_front(name->size() + 1);
    size_t input = name - inputs.begin(),
           output = llvm::find(outputs, wanted) - outputs.begin();
    if (output == outputs.size())
      return error() << "the model has no output '" << wanted
                     << "'; its outputs are: " << llvm::join(outputs, ", ");
    if (model.getArgAttr(input, stateAttrName) || !taken.insert(output).second)
      return error() << "the input or the output of the state '" << pair
                     << "' is in another state too";
    Type takes = model.getArgumentTypes()[input],
         gives = model.getResultTypes()[output];
    if (!areCompatible(takes, gives))
      return error() << "the output '" << wanted << "' cannot feed the input '"
                     << *name << "': it is " << gives << ", and not " << takes;
    model.setArgAttr(
        input, stateAttrName,
        Builder(model).getI64IntegerAttr(static_cast<int64_t>(output)));
  }
  return success();
}

namespace {
struct MarkStatePass : paddle::impl::MarkStateBase<MarkStatePass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModelFunction(getOperation());
    if (failed(model) || failed(markState(*model, pairs)))
      signalPassFailure();
  }
};
} // namespace
