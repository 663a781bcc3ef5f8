// Decides which ops compute data at run time, and which share a kernel.
//
// The ops are visited from the last to the first. Each joins the group of its
// readers if they are all in one group and one kernel can do both, and else
// starts a group. In
//
//   c = conv2d(x, w);  s = sigmoid(c);  y = c * s;  z = softmax(y)
//
// softmax starts a group. It is not elementwise, so y must be stored, and the
// product starts another. sigmoid joins that. Both readers of c are now in it,
// so conv2d joins too, as its anchor. A reduction takes in the elementwise ops
// before it instead. An op that no one reads but for its sizes
// joins nothing, and the entry function computes those sizes by itself.

#include "../Kernels/Kernels.h"
#include "Stages.h"
#include "paddle-mlir/CodeGen/Support.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::paddle;

/// Longer formulas take LLVM too long, and run out of registers.
constexpr size_t maxGroupSize = 24;

namespace {
/// A `paddle.fused` that was in the input, and whose ops have been inlined.
struct GivenGroup {
  FusedOp::Properties attributes;
  size_t size;
};
using GivenGroups = DenseMap<Operation *, std::shared_ptr<const GivenGroup>>;

struct NewGroup {
  /// From the last to the first.
  SmallVector<Operation *> ops;
  Operation *anchor = nullptr;
  /// The casts that the anchor's kernel does as it loads its operands. Each
  /// group that shares one has a copy.
  SmallVector<Operation *, 2> casts;
};
} // namespace

/// An op that was in nested groups counts for the outermost.
static GivenGroups inlineGivenGroups(func::FuncOp model) {
  GivenGroups given;
  model.walk([&](FusedOp group) {
    auto origin = std::make_shared<GivenGroup>(group.getProperties(), 0);
    group.walk([&](ShapeOpInterface op) {
      given[op] = origin;
      origin->size += isa<ViewOpInterface>(*op) ? 0 : 1;
    });
    inlineFused(group);
  });
  return given;
}

static LogicalResult checkModel(func::FuncOp model) {
  SmallVector<Obstacle> obstacles = findObstacles(model);
  for (const Obstacle &obstacle : obstacles)
    emitError(obstacle.loc)
        << obstacle.reason
        << (obstacle.count > 1 ? " (" + std::to_string(obstacle.count) + " ops)"
                               : "");
  if (!obstacles.empty())
    return failure();
  // The runtime drops the axes of an output's squeeze whose rank is open.
  WalkResult walk = model.walk([](ShapeOpInterface op) -> WalkResult {
    if (isa<RankedTensorType>(op->getResult(0).getType()) ||
        (isa<SqueezeOp>(*op) &&
         llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>)))
      return success();
    return emitError(op.getLoc(),
                     "a tensor of unknown rank cannot be compiled" +
                         needsShapesHint);
  });
  return failure(walk.wasInterrupted());
}

/// Whether a tuned kernel can hold an elementwise op.
static bool fitsEpilogue(Operation *op) {
  SmallVector<Formula> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(Formula::input(0, getElementTypeOrSelf(operand)));
  return canVectorize(applyFormula(op, inputs));
}

static bool canJoin(Operation *op, const NewGroup &group,
                    ShapeAnalysis &shapes) {
  Operation *root = group.ops.front();
  if (op->getBlock() != root->getBlock() || group.ops.size() >= maxGroupSize)
    return false;
  if (takesPrologue(root))
    return isa<ElementwiseOpInterface>(op) && fitsEpilogue(op) &&
           shapes.getShape(op->getResult(0)) ==
               shapes.getShape(root->getOperand(0));
  if (!isa<ElementwiseOpInterface>(root) ||
      shapes.getShape(op->getResult(0)) != shapes.getShape(root->getResult(0)))
    return false;
  // Of two quantized terms of a sum, only one can bring its product along. The
  // other had better be stored as bytes.
  if (isa<QuantizeOp>(op) &&
      (group.anchor || llvm::any_of(ArrayRef(group.ops).drop_front(),
                                    llvm::IsaPred<QuantizeOp>)))
    return false;
  if (isa<ElementwiseOpInterface>(op))
    return !group.anchor || fitsEpilogue(op);
  return !group.anchor && takesEpilogue(op, shapes) &&
         llvm::all_of(group.ops, fitsEpilogue);
}

/// The cast of an operand that the kernel of `op` can do as it loads that.
static Operation *findLoadCast(Operation *op, unsigned operand,
                               const StageContext &context) {
  auto cast = op->getOperand(operand).getDefiningOp<CastOp>();
  if (!cast || !context.tuned || !takesEpilogue(op, context.shapes) ||
      llvm::any_of(cast->getUsers(), llvm::IsaPred<ElementwiseOpInterface>))
    return nullptr;
  Type stored = getElementTypeOrSelf(cast.getX());
  bool loads =
      operand == 1 ? widensWeights(cast)
      : isByte(stored)
          ? fillsEveryWindow(op)
          : stored.isBF16() && isa<MatmulOp, Conv2dOp, Conv2dTransposeOp>(op);
  return loads ? cast : nullptr;
}

/// The groups by their last op, from the last to the first.
static llvm::MapVector<Operation *, NewGroup>
findGroups(const StageContext &context, const GivenGroups &given) {
  // For each value that is read, the last op of the one group that reads it, or
  // null if it must be stored.
  DenseMap<Value, Operation *> readers;
  for (Value value : findStoredValues(context.model, context.shapes))
    readers[value] = nullptr;

  llvm::MapVector<Operation *, NewGroup> groups;
  SmallVector<Operation *> ops;
  context.model->walk([&](ShapeOpInterface op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    if (!readers.contains(op->getResult(0)))
      continue;
    if (isa<ViewOpInterface>(op)) {
      readers[op->getOperand(0)] = nullptr;
      continue;
    }
    Operation *reader = readers[op->getResult(0)];
    bool joins = context.tuned && reader &&
                 given.lookup(op) == given.lookup(reader) &&
                 canJoin(op, groups[reader], context.shapes);
    Operation *root = joins ? reader : op;
    NewGroup &group = groups[root];
    group.ops.push_back(op);
    bool isElementwise = isa<ElementwiseOpInterface>(op);
    if (!isElementwise)
      group.anchor = op;
    for (auto [position, given] : llvm::enumerate(getDataOperands(op))) {
      Value operand = given;
      if (Operation *cast = findLoadCast(op, position, context)) {
        if (!llvm::is_contained(group.casts, cast))
          group.casts.push_back(cast);
        operand = cast->getOperand(0);
      }
      Operation *&other = readers.try_emplace(operand, root).first->second;
      if (other != root || !(isElementwise || takesPrologue(op)))
        other = nullptr;
    }
  }
  return groups;
}

/// Replaces the group's ops with a `paddle.fused`. One whose sizes are needed
/// before it also stays outside, where it costs nothing at run time.
static void wrap(const NewGroup &group, const GivenGroup *given) {
  Operation *root = group.ops.front();
  SmallVector<Operation *> ops(llvm::reverse(group.ops));
  ops.insert(ops.begin(), group.casts.begin(), group.casts.end());
  // Messages and profiles name the first place.
  SmallVector<Location> places = {
      (group.anchor ? group.anchor : root)->getLoc()};
  for (Operation *op : ops)
    places.push_back(op->getLoc());
  OpBuilder builder(root);
  FusedOp fused =
      buildFused(builder, builder.getFusedLoc(places), ops, root->getResults());
  // Earlier decisions hold only for the group that they were made for.
  if (given && given->size == ops.size())
    fused.getProperties() = given->attributes;
  else if (given)
    fused.setLabelAttr(given->attributes.label);

  root->replaceAllUsesWith(fused);
  for (Operation *op : group.ops) {
    op->getResult(0).replaceUsesWithIf(fused.getResult(0), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      return isa<ShapeOp>(user) &&
             fused->isBeforeInBlock(
                 fused->getBlock()->findAncestorOpInBlock(*user));
    });
    if (op->use_empty())
      op->erase();
  }
}

LogicalResult paddle::formKernels(const StageContext &context) {
  GivenGroups given = inlineGivenGroups(context.model);
  if (failed(checkModel(context.model)) ||
      failed(context.shapes.addAll(context.model)))
    return failure();
  for (const auto &[root, group] : findGroups(context, given))
    wrap(group, given.lookup(root).get());
  context.model->walk([](CastOp cast) {
    if (cast->use_empty())
      cast.erase();
  });
  return success();
}
