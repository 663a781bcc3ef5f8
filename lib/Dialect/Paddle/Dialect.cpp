#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"
#include "paddle-mlir/Dialect/Version.h"

using namespace mlir;
using namespace mlir::paddle;

#include "Dialect/Paddle/Dialect.cpp.inc"

void PaddleDialect::initialize() {
  addInterface<VersionedBytecode>(/*current=*/1);
  addConstantOps();
  addUnaryOps();
  addBinaryOps();
  addReduceOps();
  addShapeOps();
  addIndexOps();
  addWindowOps();
  addNetworkOps();
  addControlOps();
  addCompositeOps();
  addQuantizeOps(*this);
  addRandomOps(*this);
  addInliner();
}

Operation *PaddleDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  if (isa<SplatElementsAttr>(value))
    return FullOp::create(builder, loc, elements);
  return ConstantOp::create(builder, loc, elements);
}

bool paddle::areCompatible(TypeRange a, TypeRange b) {
  return a.size() == b.size() && llvm::all_of_zip(a, b, [](Type x, Type y) {
           return getElementTypeOrSelf(x) == getElementTypeOrSelf(y) &&
                  succeeded(verifyCompatibleShape(x, y));
         });
}

Type paddle::getBoolType(Value context) {
  return IntegerType::get(context.getContext(), 1);
}

int64_t paddle::getRank(Value x) {
  return cast<RankedTensorType>(x.getType()).getRank();
}

int64_t paddle::resolveAxis(Value x, int64_t axis) {
  return axis < 0 ? axis + getRank(x) : axis;
}

SmallVector<bool> paddle::markAxes(Value x, ArrayRef<int64_t> axes) {
  SmallVector<bool> marked(getRank(x), axes.empty());
  for (int64_t axis : axes)
    marked[resolveAxis(x, axis)] = true;
  return marked;
}

static bool areRanked(ValueRange values) {
  return llvm::all_of(values.getTypes(), llvm::IsaPred<RankedTensorType>);
}

LogicalResult paddle::checkRanked(OperationName op, ValueRange operands,
                                  Inference &in) {
  if (areRanked(operands) || op.hasInterface<ElementwiseOpInterface>())
    return success();
  return in.fail("needs operands of known rank");
}

LogicalResult
paddle::inferTypes(StringRef opName, std::optional<Location> loc,
                   ValueRange operands, SmallVectorImpl<Type> &types,
                   function_ref<LogicalResult(Inference &)> infer) {
  if (operands.empty())
    return emitOptionalError(loc, "'", opName, "' op needs an operand");
  OperationName name(opName, operands.front().getContext());
  ShapeAnalysis shapes;
  Inference in(shapes);
  if (failed(checkRanked(name, operands, in)) || failed(infer(in)))
    return emitOptionalError(loc, name.stripDialect(), " ", in.getError());
  llvm::append_range(types, in.getResultTypes());
  return success();
}

LogicalResult paddle::inferElementwise(ValueRange operands, Type resultElement,
                                       Inference &in) {
  if (!resultElement)
    resultElement = getElementTypeOrSelf(operands.back());
  if (!areRanked(operands))
    return in.setUnrankedResult(resultElement);
  Shape shape;
  for (Value operand : operands)
    shape = in.broadcast(shape, in.getShape(operand));
  return in.setResult(shape, resultElement);
}
