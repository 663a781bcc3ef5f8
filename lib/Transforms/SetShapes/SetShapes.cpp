#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_SETINPUTSHAPES
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// Parses "1x3x?x640". An empty text is a scalar.
static std::optional<SmallVector<int64_t>> parseShape(StringRef text) {
  SmallVector<int64_t> shape;
  if (text.empty())
    return shape;
  for (StringRef size : llvm::split(text, 'x')) {
    int64_t &value = shape.emplace_back(ShapedType::kDynamic);
    if (size != "?" && size != "-1" &&
        (size.getAsInteger(10, value) || value < 0))
      return std::nullopt;
  }
  return shape;
}

/// Fixes one axis, and every axis of the same name.
static LogicalResult fixSize(func::FuncOp function, BlockArgument input,
                             unsigned axis, int64_t size,
                             DenseMap<Attribute, int64_t> &namedSizes) {
  StringAttr name = getDimName(input, axis);
  if (name && namedSizes.try_emplace(name, size).first->second != size)
    return emitError(function.getLoc())
           << "the dimension '" << name.getValue() << "' is given as both "
           << namedSizes[name] << " and " << size;
  for (BlockArgument other : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(other.getType());
    if (!type)
      continue;
    SmallVector<int64_t> shape(type.getShape());
    for (unsigned i = 0; i < shape.size(); ++i)
      if (type.isDynamicDim(i) &&
          (name ? getDimName(other, i) == name : other == input && i == axis))
        shape[i] = size;
    other.setType(type.clone(shape));
  }
  return success();
}

static LogicalResult setDim(func::FuncOp function, StringRef request,
                            DenseMap<Attribute, int64_t> &namedSizes) {
  auto [wanted, text] = request.rsplit('=');
  int64_t size = 0;
  if (text.getAsInteger(10, size) || size < 0)
    return emitError(function.getLoc())
           << "'" << request << "' is not a size such as batch=1";
  // A name that binds nothing, as one that repeats in an input, counts too.
  SetVector<StringRef> names;
  for (BlockArgument input : function.getArguments()) {
    auto listed = function.getArgAttrOfType<ArrayAttr>(input.getArgNumber(),
                                                       dimNamesAttrName);
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (!listed || !type || std::ssize(listed) != type.getRank())
      continue;
    for (auto [axis, attribute] : llvm::enumerate(listed)) {
      auto name = dyn_cast<StringAttr>(attribute);
      if (!name || name.empty())
        continue;
      names.insert(name.getValue());
      if (name != wanted)
        continue;
      if (!type.isDynamicDim(axis) && type.getDimSize(axis) != size)
        return emitError(function.getLoc())
               << "the dimension '" << wanted << "' is given as both "
               << type.getDimSize(axis) << " and " << size;
      if (failed(fixSize(function, input, axis, size, namedSizes)))
        return failure();
    }
    type = cast<RankedTensorType>(input.getType());
    if (!getByteSize(
            llvm::filter_to_vector(type.getShape(), ShapedType::isStatic),
            type.getElementType()))
      return emitError(function.getLoc())
             << "an input would be too large with " << request;
  }
  if (names.contains(wanted))
    return success();
  return emitError(function.getLoc())
         << "no input has a dimension '" << wanted << "'"
         << (names.empty() ? ""
                           : "; their names are: " + llvm::join(names, ", "));
}

static LogicalResult setShapes(func::FuncOp function,
                               ArrayRef<std::string> requests,
                               ArrayRef<std::string> dims) {
  auto names = llvm::map_to_vector(
      llvm::seq(function.getNumArguments()),
      [&](unsigned i) { return getInputName(function, i); });
  SmallVector<Type> declared(function.getArgumentTypes());
  DenseMap<Attribute, int64_t> namedSizes;
  auto error = [&] { return emitError(function.getLoc()); };
  for (StringRef request : requests) {
    auto [name, text] = request.rsplit('=');
    std::optional<SmallVector<int64_t>> shape = parseShape(text);
    if (!shape || !request.contains('='))
      return error() << "'" << request
                     << "' is not a shape such as x=1x3x640x640";
    size_t position = llvm::find(names, name) - names.begin();
    if (position == names.size())
      return error() << "the model has no input '" << name
                     << "'; its inputs are: " << llvm::join(names, ", ");
    BlockArgument input = function.getArgument(position);
    auto type = dyn_cast<TensorType>(declared[position]);
    if (!type || (type.hasRank() &&
                  failed(verifyCompatibleShape(type.getShape(), *shape))))
      return error() << "input '" << name << "' has shape "
                     << describeShape(*shape) << ", but the model takes "
                     << (type ? describeShape(type) : "no tensor");
    if (!getByteSize(llvm::filter_to_vector(*shape, ShapedType::isStatic),
                     type.getElementType()))
      return error() << "input '" << name << "' would be too large with shape "
                     << describeShape(*shape);
    if (!type.hasRank())
      input.setType(type.clone(
          SmallVector<int64_t>(shape->size(), ShapedType::kDynamic)));
    for (auto [axis, size] : llvm::enumerate(*shape))
      if (ShapedType::isStatic(size) &&
          failed(fixSize(function, input, axis, size, namedSizes)))
        return failure();
  }
  for (StringRef request : dims)
    if (failed(setDim(function, request, namedSizes)))
      return failure();
  updateSignature(function);
  return success();
}

namespace {
struct SetInputShapesPass
    : paddle::impl::SetInputShapesBase<SetInputShapesPass> {
  using Base::Base;
  void runOnOperation() override {
    FailureOr<func::FuncOp> function = getModelFunction(getOperation());
    if (failed(function) || failed(setShapes(*function, shapes, dims)))
      signalPassFailure();
  }
};
} // namespace
