#include "paddle-mlir/Driver/Recorder.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

Recorder::Recorder()
    : model(Model::create()), builder(model->getModule().getBodyRegion()),
      loc(builder.getUnknownLoc()) {
  DialectRegistry registry;
  PatternSet::getDependentDialects(registry);
  getContext()->appendDialectRegistry(registry);
  for (StringRef dialect : registry.getDialectNames())
    getContext()->getOrLoadDialect(dialect);
  converter = std::make_unique<DygraphConverter>(getContext());
  function = func::FuncOp::create(builder, loc, "main",
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  // A loop, so that the analysis takes its blocks' sizes to depend on data.
  OperationState state(loc, WhileOp::getOperationName());
  state.addRegion();
  loose = Operation::create(state);
}

static void destroy(Operation *&op) {
  if (op) {
    op->dropAllReferences();
    std::exchange(op, nullptr)->destroy();
  }
}

Recorder::~Recorder() { destroy(loose); }

Value Recorder::addInput(StringRef name, RankedTensorType type) {
  unsigned position = function.getNumArguments();
  (void)function.insertArgument(position, type,
                                builder.getDictionaryAttr(builder.getNamedAttr(
                                    nameAttrName, builder.getStringAttr(name))),
                                loc);
  return function.getArgument(position);
}

llvm::Expected<Recorder::Values>
Recorder::record(function_ref<Values(GraphBuilder &)> build) {
  GraphBuilder g(builder, shapes, loc);
  Values values = build(g);
  for (Value value : values)
    if (!value || !isa<RankedTensorType, dygraph::LayerType>(value.getType()))
      g.fail("the rank of the result would depend on the input's sizes");
  if (!g.hasFailed())
    return values;
  llvm::Error error = llvm::createStringError(g.getError());
  g.rollBack();
  return error;
}

llvm::Expected<Recorder::Values>
Recorder::recordFirst(function_ref<Values(GraphBuilder &)> build) {
  OpBuilder::InsertionGuard guard(builder);
  if (lastFirst)
    builder.setInsertionPointAfter(lastFirst);
  else
    builder.setInsertionPointToStart(&function.front());
  return record([&](GraphBuilder &g) {
    Values values = build(g);
    if (!g.hasFailed() && !g.getCreated().empty())
      lastFirst = g.getCreated().back();
    return values;
  });
}

llvm::Expected<Recorder::Values>
Recorder::recordDygraph(StringRef name, ValueRange operands,
                        ArrayRef<NamedAttribute> attributes, unsigned results) {
  OperationState state(
      loc, name, operands,
      SmallVector<Type>(results, UnrankedTensorType::get(builder.getF32Type())),
      attributes);
  Operation *op = builder.create(state);
  GraphBuilder g(builder, shapes, loc);
  Values values = isa<dygraph::InPlaceOp>(op) ? Values{operands.back()}
                                              : converter->build(op, g);
  std::string error = g.getError();
  if (error.empty()) {
    for (auto [result, value] : llvm::zip_equal(op->getResults(), values)) {
      result.setType(value.getType());
      shapes.assume(result, shapes.getShape(value));
    }
  }
  g.rollBack();
  if (error.empty())
    return op->getResults();
  op->erase();
  return llvm::createStringError(error);
}

std::optional<int64_t> Recorder::getKnown(Value value) {
  if (!ShapeAnalysis::hasElements(value))
    return std::nullopt;
  Shape elements = shapes.getElements(value);
  return elements.size() == 1 && elements[0].isConstant()
             ? std::optional(elements[0].getOffset())
             : std::nullopt;
}

Block *Recorder::createBlock(TypeRange arguments) {
  Block &block = loose->getRegion(0).emplaceBlock();
  for (Type type : arguments)
    block.addArgument(type, loc);
  return &block;
}

void Recorder::moveTo(Block *block) {
  builder.setInsertionPointToEnd(block ? block : &function.front());
}

llvm::Expected<Recorder::Values>
Recorder::addRegionOp(OperationState &state, ArrayRef<Block *> blocks,
                      ArrayRef<ValueRange> yields) {
  for (auto [block, values] : llvm::zip_equal(blocks, yields)) {
    OpBuilder end = OpBuilder::atBlockEnd(block);
    YieldOp::create(end, loc, values);
    Region *region = state.addRegion();
    region->getBlocks().splice(region->end(), loose->getRegion(0).getBlocks(),
                               block);
  }
  // The ops inside are not added again, which would lose the shapes of calls.
  Operation *op = builder.create(state);
  if (std::string error;
      isa<IfOp>(op) && failed(shapes.add(&blocks.back()->back(), error)))
    return llvm::createStringError(error);
  return op->getResults();
}

llvm::Expected<Recorder::Values> Recorder::addIf(Value condition, Block *then,
                                                 ValueRange thenValues,
                                                 Block *otherwise,
                                                 ValueRange otherValues) {
  OperationState state(loc, IfOp::getOperationName());
  state.addOperands(condition);
  for (auto [a, b] : llvm::zip_equal(thenValues, otherValues))
    state.addTypes(joinTypes(a.getType(), b.getType()));
  if (llvm::is_contained(state.types, Type()))
    return llvm::createStringError("the branches differ in rank or dtype");
  return addRegionOp(state, {then, otherwise}, {thenValues, otherValues});
}

llvm::Expected<Recorder::Values>
Recorder::addWhile(ValueRange inits, Block *body, ValueRange next) {
  OperationState state(loc, WhileOp::getOperationName());
  state.addOperands(inits);
  state.addTypes(body->getArgumentTypes());
  return addRegionOp(state, {body}, {next});
}

std::unique_ptr<Model> Recorder::finish(ValueRange outputs,
                                        ArrayRef<std::string> names) {
  destroy(loose);
  converter.reset();
  moveTo(nullptr);
  func::ReturnOp::create(builder, loc, outputs);
  updateSignature(function);
  for (auto [position, name] : llvm::enumerate(names))
    function.setResultAttr(position, nameAttrName, builder.getStringAttr(name));
  return std::move(model);
}
