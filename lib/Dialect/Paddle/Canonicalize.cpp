// The dialect's part in MLIR's own `--canonicalize` and `--inline`.

#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::paddle;

/// Whether the result of `op` is its first operand, element for element.
static bool isIdentity(Operation *op, ShapeAnalysis &shapes) {
  Value x = op->getOperand(0);
  if (x.getType() != op->getResult(0).getType())
    return false;
  if (isa<AssignOp, CastOp>(op) ||
      (isa<ConcatOp>(op) && op->getNumOperands() == 1))
    return true;
  auto view = dyn_cast<ViewOpInterface>(op);
  if (!view || !shapes.haveSameType(x, op->getResult(0)) ||
      !shapes.getChecks(op).empty())
    return false;
  std::optional<Layout> layout =
      view.getView(Layout::dense(shapes.getShape(x)), shapes);
  return layout && layout->offset == 0 && layout->isRowMajor();
}

OpFoldResult paddle::foldOp(Operation *op) {
  ShapeAnalysis shapes;
  if (std::string error; failed(shapes.add(op, error)))
    return {};
  if (isIdentity(op, shapes))
    return op->getOperand(0);
  if (std::optional<HostTensor> value = wouldGrow(op) || dequantizesWeights(op)
                                            ? std::nullopt
                                            : evaluate(op, shapes))
    return value->toAttribute(getTensorName(op->getLoc()));
  return {};
}

static ArrayAttr composePermutations(Builder &builder, ArrayAttr first,
                                     ArrayAttr second) {
  auto rank = static_cast<int64_t>(first.size());
  SmallVector<int64_t> inner = getInts(first);
  return builder.getI64ArrayAttr(
      llvm::map_to_vector(getInts(second), [&](int64_t axis) {
        return inner[llvm::mod(axis, rank)];
      }));
}

static bool listsNoZero(Value shape) {
  std::optional<HostTensor> sizes = HostTensor::get(shape);
  return sizes && !llvm::is_contained(sizes->getIntegers(), 0);
}

namespace {
#include "Dialect/Paddle/Canonicalize.inc"

/// The ops have no state and no meaning that depends on their place.
struct PaddleInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void PaddleDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  populateWithGenerated(patterns);
}

void PaddleDialect::addInliner() { addInterfaces<PaddleInliner>(); }
