// The new body is built beside the old one, in execution order. The symbolic
// sizes refer to the old values, so those must stay as they are to the end,
// which a dialect conversion would not grant.

#include "Function.h"
#include "../Generator.h"
#include "TensorBuilder.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Dialect/Model.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

Type paddle::convertToSignless(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor ? tensor.clone(getPortableType(tensor.getElementType())) : type;
}

namespace {
class FunctionConverter {
public:
  FunctionConverter(func::FuncOp function, ShapeAnalysis &shapes)
      : function(function), shapes(shapes), t(function.getLoc(), shapes) {}

  void run();

private:
  void check(const ShapeCheck &check);
  void checkNamedSizes();
  void checkSizesFrom(Block::iterator first);

  void convertBlock(Block &from, Block &to);
  void convertOp(Operation *op);
  SizedTensor convertPrimitive(Operation *op);
  void convertBranch(IfOp op);
  void convertLoop(WhileOp op);
  void copyForeignOp(Operation *op);
  SmallVector<Type> getConvertedTypes(ValueRange values);
  SmallVector<Value> send(Operation *receiver, ValueRange operands);

  func::FuncOp function;
  ShapeAnalysis &shapes;
  TensorBuilder t;
  /// The violations that an assertion in scope has ruled out.
  DenseSet<std::pair<const void *, int64_t>> checked;
};
} // namespace

static bool isForeign(Operation *op) {
  return !isa_and_present<PaddleDialect>(op->getDialect());
}

/// Whether `op` may give sizes that follow from nothing before it.
static bool bringsSizes(Operation *op) {
  return isForeign(op) && llvm::any_of(op->getResultTypes(), [](Type type) {
           auto tensor = dyn_cast<TensorType>(type);
           return tensor && !tensor.hasStaticShape();
         });
}

void FunctionConverter::check(const ShapeCheck &check) {
  if (!checked.insert(check.violation.getKey()).second)
    return;
  // The message of a cf.assert is a constant.
  auto print = [](Dim size) {
    return size.isConstant() ? std::to_string(size.getOffset()) : "?";
  };
  Value violation = t.sizes.emit(check.violation);
  t.assertNot(arith::CmpIOp::create(t.b, arith::CmpIPredicate::ne, violation,
                                    t.sizes.emit(0)),
              llvm::formatv(/*Validate=*/false, check.message.c_str(),
                            print(check.found), print(check.expected))
                  .str());
}

/// The analysis takes axes of one name to be equal.
void FunctionConverter::checkNamedSizes() {
  for (BlockArgument input : function.getArguments()) {
    if (!isa<RankedTensorType>(input.getType()))
      continue;
    for (auto [axis, size] : llvm::enumerate(shapes.getShape(input))) {
      if (size.isConstant() || size.getTerms()[0].factors[0]->source == input)
        continue;
      Value expected = cast<Value>(t.getIndices(size).front());
      Value found = tensor::DimOp::create(t.b, t.values.lookup(input),
                                          static_cast<int64_t>(axis));
      t.assertNot(
          arith::CmpIOp::create(t.b, arith::CmpIPredicate::ne, found, expected),
          "has inputs that differ in the size '" +
              getDimName(input, axis).getValue() + "'");
    }
  }
}

/// The analysis simplifies the sizes of every op with what later checks prove,
/// so checks that read no data come before the ops. They cannot pass an op
/// whose results they may measure.
void FunctionConverter::checkSizesFrom(Block::iterator first) {
  for (Operation &op : llvm::make_range(first, function.front().end())) {
    if (bringsSizes(&op))
      return;
    t.setSource(&op);
    for (const ShapeCheck &one : shapes.getChecks(&op))
      if (!one.violation.readsData())
        check(one);
  }
}

SizedTensor FunctionConverter::convertPrimitive(Operation *op) {
  Value result = op->getResult(0);
  Shape shape = shapes.getShape(result);
  Type element = getElementTypeOrSelf(result);
  if (llvm::is_contained(shape, 0))
    return t.empty(shape, element);

  // Arithmetic on sizes stays scalar, where upstream can reason about it.
  if (ShapeAnalysis::hasElements(result) &&
      !op->hasTrait<OpTrait::ConstantLike>()) {
    Shape elements = shapes.getElements(result);
    if (isa<ShapeOp>(op) ||
        llvm::none_of(elements, [](Dim one) { return one.readsData(); })) {
      Formula narrow = convert(Formula::input(0, t.b.getI64Type()), element);
      auto scalars = llvm::map_to_vector(elements, [&](Dim one) {
        return t.compute(narrow, t.sizes.emit(one));
      });
      return {tensor::FromElementsOp::create(t.b, getTensorType(shape, element),
                                             scalars),
              shape, element};
    }
  }
  for (auto convertFamily : {convertMovementOp, convertMathOp, convertWindowOp})
    if (std::optional<SizedTensor> converted = convertFamily(op, t))
      return t.assume(converted->value, shape, element);
  return t.generate(shape, [&](Generator &g) { generateOp(op, shapes, g); });
}

SmallVector<Type> FunctionConverter::getConvertedTypes(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) -> Type {
    return getTensorType(shapes.getShape(value), getElementTypeOrSelf(value));
  });
}

/// The values that enter a region of a branch or loop, or leave it. A loop's
/// start with its condition, which becomes a scalar.
SmallVector<Value> FunctionConverter::send(Operation *receiver,
                                           ValueRange operands) {
  SmallVector<Value> sent;
  if (isa<WhileOp>(receiver)) {
    sent.push_back(t.getElement(t.values.lookup(operands.front()), 0));
    operands = operands.drop_front();
  }
  for (auto [operand, type] :
       llvm::zip_equal(operands, getConvertedTypes(receiver->getResults())))
    sent.push_back(t.castTo(t.values.lookup(operand), type));
  return sent;
}

void FunctionConverter::convertBranch(IfOp op) {
  auto branch =
      scf::IfOp::create(t.b, getConvertedTypes(op.getResults()),
                        t.getElement(t.values.lookup(op.getCondition()), 0),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  convertBlock(op.getThenRegion().front(), *branch.thenBlock());
  convertBlock(op.getElseRegion().front(), *branch.elseBlock());
  t.values.map(op.getResults(), branch.getResults());
}

void FunctionConverter::convertLoop(WhileOp op) {
  auto loop = scf::WhileOp::create(
      t.b, getConvertedTypes(op.getResults()), send(op, op->getOperands()),
      [](OpBuilder &b, Location loc, ValueRange carried) {
        scf::ConditionOp::create(b, loc, carried.front(), carried.drop_front());
      },
      /*afterBuilder=*/nullptr);
  t.values.map(op.getBody()->getArguments(), loop.getAfterArguments());
  convertBlock(*op.getBody(), *loop.getAfterBody());
  t.values.map(op.getResults(), loop.getResults());
}

/// An op of an upstream dialect keeps its types, unless they are those of a
/// function's signature.
void FunctionConverter::copyForeignOp(Operation *op) {
  bool followsSignature = isa<func::CallOp, func::ReturnOp>(op);
  auto getType = [&](Value value) {
    return followsSignature ? convertToSignless(value.getType())
                            : value.getType();
  };
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return t.castTo(t.values.lookup(operand), getType(operand));
  });
  Operation *copy = t.b.insert(op->cloneWithoutRegions(t.values));
  copy->setOperands(operands);
  for (auto [from, to] : llvm::zip_equal(op->getResults(), copy->getResults()))
    to.setType(getType(from));
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block &block = to.emplaceBlock();
    for (BlockArgument argument : from.getArguments())
      t.values.map(argument,
                   block.addArgument(argument.getType(), argument.getLoc()));
    convertBlock(from.front(), block);
  }
  if (op->getParentOp() == function && bringsSizes(op))
    checkSizesFrom(std::next(op->getIterator()));
}

void FunctionConverter::convertOp(Operation *op) {
  t.setSource(op);
  for (const ShapeCheck &one : shapes.getChecks(op))
    check(one);
  if (isForeign(op))
    copyForeignOp(op);
  else if (auto branch = dyn_cast<IfOp>(op))
    convertBranch(branch);
  else if (auto loop = dyn_cast<WhileOp>(op))
    convertLoop(loop);
  else if (isa<YieldOp>(op))
    scf::YieldOp::create(t.b, send(op->getParentOp(), op->getOperands()));
  else
    t.values.map(op->getResult(0), convertPrimitive(op).value);
}

void FunctionConverter::convertBlock(Block &from, Block &to) {
  OpBuilder::InsertionGuard guard(t.b);
  llvm::SaveAndRestore outerChecks(checked);
  t.b.setInsertionPointToEnd(&to);
  t.sizes.inRegion([&] {
    for (Operation &op : from)
      convertOp(&op);
  });
}

void FunctionConverter::run() {
  Region body;
  Block &block = body.emplaceBlock();
  for (BlockArgument input : function.getArguments())
    t.values.map(input, block.addArgument(convertToSignless(input.getType()),
                                          input.getLoc()));
  t.b.setInsertionPointToEnd(&block);
  t.setSource(function);
  checkNamedSizes();
  checkSizesFrom(function.front().begin());
  convertBlock(function.front(), block);
  function.getBody().takeBody(body);
}

LogicalResult paddle::convertFunctionBody(func::FuncOp function) {
  ShapeAnalysis shapes;
  if (failed(shapes.addAll(function)))
    return failure();
  FunctionConverter(function, shapes).run();
  return success();
}
