#include "TensorBuilder.h"
#include "../Generator.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::paddle;

RankedTensorType paddle::getTensorType(ArrayRef<Dim> shape, Type elementType) {
  return RankedTensorType::get(
      llvm::map_to_vector(shape, [](Dim size) { return size.getStatic(); }),
      getPortableType(elementType));
}

TensorBuilder::TensorBuilder(Location loc, ShapeAnalysis &shapes)
    : b(loc, loc.getContext()), shapes(shapes),
      sizes(b, [this](const DimAtom &atom) { return emitLeaf(atom); }) {}

void TensorBuilder::setSource(Operation *op) {
  source = op;
  b.setLoc(op->getLoc());
}

SizedTensor TensorBuilder::lookup(Value value) {
  return assume(values.lookup(value), shapes.getShape(value),
                getElementTypeOrSelf(value));
}

Value TensorBuilder::emitLeaf(const DimAtom &atom) {
  Value tensor = values.lookup(atom.source);
  if (atom.kind == DimAtom::Size)
    return arith::IndexCastOp::create(
        b, b.getI64Type(), tensor::DimOp::create(b, tensor, atom.index));
  Formula element = Formula::input(0, getElementTypeOrSelf(tensor));
  return compute(convert(element, b.getI64Type()),
                 getElement(tensor, atom.index));
}

SmallVector<OpFoldResult> TensorBuilder::getIndices(ArrayRef<Dim> dims) {
  return llvm::map_to_vector(dims, [&](Dim dim) -> OpFoldResult {
    if (dim.isConstant())
      return b.getIndexAttr(dim.getOffset());
    return arith::IndexCastOp::create(b, b.getIndexType(), sizes.emit(dim))
        .getResult();
  });
}

Value TensorBuilder::getScalar(Number value, Type type) {
  return compute(Formula::literal(value, type), {});
}

Value TensorBuilder::getElement(Value tensor, int64_t index) {
  ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  SmallVector<Value> position;
  for (int64_t place : delinearize(index, computeStrides(shape)))
    position.push_back(arith::ConstantIndexOp::create(b, place));
  return tensor::ExtractOp::create(b, tensor, position);
}

Value TensorBuilder::compute(const Formula &formula, ValueRange inputs) {
  auto report = [&](Value fault) {
    assertNot(fault, "divides an integer by zero");
  };
  return emitFormula(b, formula, inputs,
                     {.reportFault = report, .portable = true});
}

void TensorBuilder::assertNot(Value fault, const Twine &message) {
  std::string place = describe(source->getLoc());
  Value holds =
      arith::XOrIOp::create(b, fault, arith::ConstantIntOp::create(b, 1, 1));
  cf::AssertOp::create(b, holds,
                       (place + (place.empty() ? "" : ": ") +
                        source->getName().stripDialect() + " " + message)
                           .str());
}

Value TensorBuilder::castTo(Value tensor, Type type) {
  if (tensor.getType() == type)
    return tensor;
  auto retyped =
      cast<TensorType>(tensor.getType()).clone(getElementTypeOrSelf(type));
  if (retyped != tensor.getType())
    tensor = tensor::BitcastOp::create(b, retyped, tensor);
  return retyped == type ? tensor : tensor::CastOp::create(b, type, tensor);
}

SizedTensor TensorBuilder::assume(Value tensor, ArrayRef<Dim> shape,
                                  Type elementType) {
  return {castTo(tensor, getTensorType(shape, elementType)), Shape(shape),
          elementType};
}

SizedTensor TensorBuilder::empty(ArrayRef<Dim> shape, Type elementType) {
  return {tensor::EmptyOp::create(b, getIndices(shape),
                                  getPortableType(elementType)),
          Shape(shape), elementType};
}

SizedTensor TensorBuilder::fill(ArrayRef<Dim> shape, Type elementType,
                                Number value) {
  SizedTensor result = empty(shape, elementType);
  result.value =
      linalg::FillOp::create(b, getScalar(value, elementType), result.value)
          .getResult(0);
  return result;
}

SizedTensor TensorBuilder::transpose(const SizedTensor &x,
                                     ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return x;
  SizedTensor result =
      empty(applyPermutation(ArrayRef(x.shape), permutation), x.elementType);
  result.value =
      linalg::TransposeOp::create(b, x.value, result.value, permutation)
          ->getResult(0);
  return result;
}

SizedTensor TensorBuilder::pad(const SizedTensor &x, ArrayRef<Dim> before,
                               ArrayRef<Dim> after, double value) {
  Shape shape = x.shape;
  for (auto [size, low, high] : llvm::zip_equal(shape, before, after))
    size = size + low + high;
  if (shape == x.shape)
    return x;
  SmallVector<OpFoldResult> low = getIndices(before), high = getIndices(after);
  Value padded = tensor::PadOp::create(
      b, Type(), x.value, low, high,
      getScalar(Number::get(value, x.elementType), x.elementType));
  return assume(padded, shape, x.elementType);
}

/// `maps` are those of `inputs`, whose elements `body` takes.
SizedTensor TensorBuilder::createGeneric(const SizedTensor &init,
                                         ValueRange inputs,
                                         SmallVector<AffineMap> maps,
                                         function_ref<Value(ValueRange)> body) {
  maps.push_back(b.getMultiDimIdentityMap(init.getRank()));
  auto generic = linalg::GenericOp::create(
      b, init.value.getType(), inputs, init.value, maps,
      SmallVector<utils::IteratorType>(init.getRank(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location, ValueRange arguments) {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(nested.getInsertionBlock());
        linalg::YieldOp::create(b, body(arguments.drop_back()));
      });
  return {generic.getResult(0), init.shape, init.elementType};
}

SizedTensor TensorBuilder::gather(const SizedTensor &x,
                                  const StridedRange &range) {
  auto emitAll = [&](ArrayRef<Dim> dims) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), getIndices(dims));
  };
  SmallVector<Value> offsets = emitAll(range.offsets),
                     steps = emitAll(range.steps);
  return createGeneric(
      empty(range.sizes, x.elementType), {}, {}, [&](ValueRange) -> Value {
        SmallVector<Value> position;
        for (auto [axis, offset, step] : llvm::enumerate(offsets, steps)) {
          Value index = linalg::IndexOp::create(b, axis);
          position.push_back(arith::AddIOp::create(
              b, arith::MulIOp::create(b, index, step), offset));
        }
        return tensor::ExtractOp::create(b, x.value, position);
      });
}

/// An indexing map cannot say that a dynamic size broadcasts if it turns out to
/// be 1. This copies each such axis out to its size in `shape`, so that only a
/// constant 1 is left to broadcast.
SizedTensor TensorBuilder::resolveBroadcast(const SizedTensor &x,
                                            ArrayRef<Dim> shape) {
  StridedRange range = {Shape(x.getRank(), 0), x.shape, Shape(x.getRank(), 1)};
  for (auto [size, step, target] : llvm::zip_equal(
           range.sizes, range.steps, shape.take_back(x.getRank()))) {
    if (size.isConstant() || size == target)
      continue;
    step = Dim::ifZero(size - 1, 0, 1);
    size = target;
  }
  return range.sizes == x.shape ? x : gather(x, range);
}

SizedTensor TensorBuilder::broadcast(const SizedTensor &x,
                                     ArrayRef<Dim> shape) {
  SizedTensor input = resolveBroadcast(x, shape);
  Shape aligned(shape.size() - x.getRank(), 1), kept;
  llvm::append_range(aligned, input.shape);
  SmallVector<int64_t> added;
  for (auto [axis, size, target] : llvm::enumerate(aligned, shape)) {
    if (size == 1 && target != 1)
      added.push_back(static_cast<int64_t>(axis));
    else
      kept.push_back(target);
  }
  input = reshape(input, kept);
  if (added.empty())
    return input;
  SizedTensor result = empty(shape, x.elementType);
  result.value =
      linalg::BroadcastOp::create(b, input.value, result.value, added)
          ->getResult(0);
  return result;
}

SizedTensor TensorBuilder::map(const Formula &formula,
                               ArrayRef<SizedTensor> inputs,
                               ArrayRef<Dim> shape, ValueRange scalars) {
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (const SizedTensor &given : inputs) {
    SizedTensor input = resolveBroadcast(given, shape);
    SmallVector<AffineExpr> position;
    size_t axis = shape.size() - input.getRank();
    for (Dim size : input.shape) {
      position.push_back(size == 1 && shape[axis] != 1
                             ? b.getAffineConstantExpr(0)
                             : b.getAffineDimExpr(axis));
      ++axis;
    }
    operands.push_back(input.value);
    maps.push_back(AffineMap::get(shape.size(), 0, position, b.getContext()));
  }
  return createGeneric(empty(shape, formula->type), operands, maps,
                       [&](ValueRange elements) {
                         SmallVector<Value> all(elements);
                         llvm::append_range(all, scalars);
                         return compute(formula, all);
                       });
}

SizedTensor TensorBuilder::generate(ArrayRef<Dim> shape,
                                    function_ref<void(Generator &)> body) {
  auto inputs = llvm::map_to_vector(getDataOperands(source), [&](Value input) {
    return lookup(input).value;
  });
  SizedTensor result = empty(shape, getElementTypeOrSelf(source->getResult(0)));
  // Sizes are cached for later ops, so they go in front of all loops.
  auto getSize = [&](Dim size) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(result.value.getDefiningOp());
    return sizes.emit(size);
  };
  auto report = [&](Value fault) {
    assertNot(fault, "has an index that is out of range");
  };
  SmallVector<int64_t> order = llvm::to_vector(llvm::seq(result.getRank()));
  LinalgSite site = {b, inputs, result.value, order, getSize, report};
  Generator generator(source, site);
  body(generator);
  result.value = generator.getResult();
  return result;
}
