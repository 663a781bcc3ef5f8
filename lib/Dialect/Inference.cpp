#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::paddle;

static SmallVector<int64_t> getStatic(ArrayRef<Dim> shape) {
  return llvm::map_to_vector(shape, [](Dim size) { return size.getStatic(); });
}

FailureOr<Shape> Inference::getElements(Value value, StringRef what) {
  if (!ShapeAnalysis::hasElements(value))
    return fail("needs a short static length for its " + what +
                ", which has shape " +
                describeShape(cast<ShapedType>(value.getType())));
  return analysis.getElements(value);
}

FailureOr<int64_t> Inference::getAxis(int64_t axis, size_t rank) {
  auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    return fail("has axis " + Twine(axis) +
                ", which is out of range for rank " + Twine(rank));
  return axis < 0 ? axis + count : axis;
}

FailureOr<SmallVector<bool>> Inference::getAxes(ArrayRef<int64_t> axes,
                                                size_t rank) {
  SmallVector<bool> listed(rank);
  for (int64_t axis : axes) {
    FailureOr<int64_t> resolved = getAxis(axis, rank);
    if (failed(resolved))
      return failure();
    if (std::exchange(listed[*resolved], true))
      return fail("lists axis " + Twine(*resolved) + " twice");
  }
  return listed;
}

void Inference::require(ShapeCheck check) {
  if (!check.violation.isConstant()) {
    checks.push_back(std::move(check));
  } else if (check.violation != 0) {
    auto spell = [](Dim value) {
      return value.isConstant() ? std::to_string(value.getOffset()) : "?";
    };
    (void)fail(llvm::formatv(/*Validate=*/false, check.message.c_str(),
                             spell(check.found), spell(check.expected)));
  }
}

Dim Inference::requireEqual(Dim found, Dim expected, const Twine &message) {
  if (found != expected)
    require({found - expected, message.str(), found, expected});
  return expected.isConstant() || found.readsData() ? expected : found;
}

void Inference::requireAtLeast(Dim found, Dim expected, const Twine &message) {
  if (!(found - expected).isNonNegative())
    require({Dim::min(found - expected, 0), message.str(), found, expected});
}

Shape Inference::broadcast(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  Shape result(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= result.size(); ++back) {
    Dim x = back <= a.size() ? a[a.size() - back] : 1,
        y = back <= b.size() ? b[b.size() - back] : 1;
    size_t axis = result.size() - back;
    result[axis] = Dim::broadcast(x, y);
    if (x != y && x != 1 && y != 1)
      require(
          {Dim::ifZero(x - 1, 0, Dim::ifZero(y - 1, 0, x - y)),
           "cannot broadcast sizes {0} and {1} on axis " + std::to_string(axis),
           x, y});
  }
  return result;
}

void Inference::requireBroadcast(ArrayRef<Dim> from, ArrayRef<Dim> to,
                                 StringRef what) {
  requireAtLeast(static_cast<int64_t>(to.size()),
                 static_cast<int64_t>(from.size()),
                 "has a " + what + " of rank {1}, but takes at most rank {0}");
  for (auto [size, target] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
    require({Dim::ifZero(size - 1, 0, size - target),
             ("has a " + what + " of size {0} on an axis of size {1}").str(),
             size, target});
}

LogicalResult Inference::fail(const Twine &message) {
  if (error.empty())
    error = message.str();
  return failure();
}

void Inference::addResult(ArrayRef<Dim> sizes, Type type) {
  for (Dim size : sizes)
    requireAtLeast(size, 0, "would give a result of size {0}");
  if (std::string excess = findShapeExcess(getStatic(sizes), type);
      !excess.empty())
    (void)fail("would give a result of " + excess);
  else
    results.push_back({Shape(sizes), type});
}

LogicalResult Inference::setResult(ArrayRef<Dim> sizes, Type type) {
  results.clear();
  addResult(sizes, type);
  return success(error.empty());
}

LogicalResult Inference::setResult(ArrayRef<Dim> sizes, Value like) {
  return setResult(sizes, getElementTypeOrSelf(like));
}

LogicalResult Inference::setUnrankedResult(Type type) {
  results.assign({{std::nullopt, type}});
  return success(error.empty());
}

TensorType Inference::getResultType() const {
  return cast<TensorType>(getResultTypes().front());
}

SmallVector<Type> Inference::getResultTypes() const {
  return llvm::map_to_vector(results, [](const Result &result) -> Type {
    if (!result.shape)
      return UnrankedTensorType::get(result.elementType);
    return RankedTensorType::get(getStatic(*result.shape), result.elementType);
  });
}
