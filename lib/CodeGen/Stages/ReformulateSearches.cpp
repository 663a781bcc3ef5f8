// The rules of --paddle-reformulate that turn searches, gathers and thin
// products into reductions and copies.

#include "Stages.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::paddle;

/// For an axis too short for vectors: each position in turn, for all lines.
template <typename Extreme>
static Expr searchBySlices(const Expr &x, int64_t axis, int64_t length) {
  Expr best = x.slice(axis, 0, 1), found = x.like(0);
  for (int64_t i = 1; i < length; ++i) {
    auto position = static_cast<double>(i);
    Expr next = x.slice(axis, position, position + 1),
         loses = std::is_same_v<Extreme, MaxOp> ? next <= best : best <= next,
         stays = loses | ~equal(best, best);
    found = where(stays, found, position);
    best = where(stays, best, next);
  }
  return found;
}

/// The first position that holds the extreme. A NaN is the extreme of its line.
template <typename Extreme, typename OpType>
static Value reformulateArg(OpType op, GraphBuilder &b) {
  constexpr double shortest = 8, longestExact = 0x1p24;
  Expr x(b, op.getX());
  int64_t axis = x.axis(op.getAxis());
  double length = x.size(axis).getLiteral().value_or(0);
  if (!x.type().isF32() || op.getSelectLastIndex() || length < 2 ||
      length > longestExact)
    return {};
  if (length < shortest) {
    Expr found = searchBySlices<Extreme>(x, axis, std::llround(length))
                     .cast(getElementTypeOrSelf(op.getType()));
    return op.getKeepdim() ? found : found.squeeze(axis);
  }
  Expr holds =
           equal(x, x.reduce<Extreme>({axis}, /*keepdim=*/true)) | ~equal(x, x),
       positions = x.like(Expr::iota(b, length)).alignAt(axis, x.rank());
  return where(holds, positions, length)
      .reduce<MinOp>({axis}, op.getKeepdim())
      .cast(getElementTypeOrSelf(op.getType()));
}

/// Constant indices that form a few runs, as those of a reflected border do.
static Value reformulate(GatherOp op, GraphBuilder &b) {
  constexpr size_t mostRuns = 3, fewestIndices = 32;
  Expr x(b, op.getX());
  int64_t axis = x.axis(op.getAxis());
  std::optional<HostTensor> constant = HostTensor::get(op.getIndex());
  if (!constant || getRank(op.getIndex()) != 1)
    return {};
  SmallVector<int64_t> indices = constant->getIntegers();
  auto size = static_cast<int64_t>(x.size(axis).getLiteral().value_or(0));
  if (indices.size() < fewestIndices ||
      !llvm::all_of(indices, [&](int64_t i) { return 0 <= i && i < size; }))
    return {};
  SmallVector<ArrayRef<int64_t>> runs;
  for (ArrayRef<int64_t> rest = indices; !rest.empty();) {
    size_t length = std::min<size_t>(2, rest.size());
    while (length < rest.size() &&
           rest[length] - rest[length - 1] == rest[1] - rest[0])
      ++length;
    if (runs.size() == mostRuns)
      return {};
    runs.push_back(rest.take_front(length));
    rest = rest.drop_front(length);
  }
  Exprs parts;
  for (ArrayRef<int64_t> run : runs) {
    int64_t step = run.size() > 1 ? run[1] - run[0] : 0;
    auto first = static_cast<double>(run.front()),
         last = static_cast<double>(run.back());
    Exprs sizes = x.sizes();
    sizes[axis] = static_cast<double>(run.size());
    parts.push_back(
        step == 0 ? x.slice(axis, first, first + 1).expand(sizes)
        : step > 0
            ? x.slice(axis, first, last + 1, step)
            : x.slice(axis, first, last - 1 - static_cast<double>(size), step));
  }
  return concat(parts, axis);
}

/// Whether `value` is a weight, or is computed from one alone.
static bool isFromWeight(Value value) {
  Operation *source = value.getDefiningOp();
  while (source && source->getNumOperands() > 0)
    source = source->getOperand(0).getDefiningOp();
  return source != nullptr;
}

/// A few rows do not repay packing a transposed matrix on every run.
static Value reformulate(MatmulOp op, GraphBuilder &b) {
  constexpr double mostRows = 4;
  Expr x(b, op.getX()), y(b, op.getY());
  if (!x.type().isF32() || x.rank() < 2 || y.rank() < 2 || op.getTransposeX() ||
      !op.getTransposeY() || op->getNumOperands() != 2 || isFromWeight(y) ||
      x.size(-2).getLiteral().value_or(HUGE_VAL) > mostRows ||
      !x.size(-1).getLiteral() ||
      x.size(-1).getLiteral() != y.size(-1).getLiteral())
    return {};
  return (x.unsqueeze({-2}) * y.unsqueeze({-3})).sum({-1});
}

Value paddle::reformulateSearch(Operation *op, GraphBuilder &b) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](ArgMaxOp arg) { return reformulateArg<MaxOp>(arg, b); })
      .Case([&](ArgMinOp arg) { return reformulateArg<MinOp>(arg, b); })
      .Case<GatherOp, MatmulOp>(
          [&](auto other) { return reformulate(other, b); })
      .Default(Value());
}
