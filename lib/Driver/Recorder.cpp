#include "paddle-mlir/Driver/Recorder.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "mlir/IR/Iterators.h"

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

static void requireRanked(GraphBuilder &g, ArrayRef<Value> values) {
  for (Value value : values)
    if (!value || !isa<RankedTensorType, dygraph::LayerType>(value.getType()))
      g.fail("the rank of the result would depend on the input's sizes");
}

llvm::Expected<Recorder::Values>
Recorder::record(function_ref<Values(GraphBuilder &)> build) {
  GraphBuilder g(builder, shapes, loc);
  Values values = build(g);
  requireRanked(g, values);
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
  // Two copies of equal tensors are equal until they are written to. Their
  // numbers keep --cse from making them one.
  if (auto copy = isa<dygraph::InPlaceOp>(op)
                      ? operands.front().getDefiningOp<AssignOp>()
                      : nullptr)
    copy->setDiscardableAttr("dygraph.storage",
                             builder.getI64IntegerAttr(storageCount++));
  GraphBuilder g(builder, shapes, loc);
  Values values = isa<dygraph::InPlaceOp>(op) ? Values{operands.back()}
                                              : converter->build(op, g);
  requireRanked(g, values);
  if (!g.hasFailed())
    for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
      describeAs(result, value, shapes);
  eraseAfter(op);
  if (!g.hasFailed())
    return op->getResults();
  op->erase();
  return llvm::createStringError(g.getError());
}

llvm::Expected<Recorder::Values> Recorder::recordOperator(OperatorCall call) {
  // A trial shows which outputs the importer computes.
  Block *block = builder.getInsertionBlock();
  Operation *last = block->empty() ? nullptr : &block->back();
  GraphBuilder g(builder, shapes, loc);
  Values values = importOperator(g, call);
  if (g.hasFailed())
    return llvm::createStringError(g.getError());
  bool isRandom = llvm::any_of(
      llvm::make_range(last ? std::next(last->getIterator()) : block->begin(),
                       block->end()),
      [](Operation &op) { return !isMemoryEffectFree(&op); });
  eraseAfter(last);
  ArrayRef<Value> rest = values;
  for (int64_t &count : call.outputCounts) {
    ArrayRef<Value> group = rest.take_front(count);
    rest = rest.drop_front(count);
    if (llvm::is_contained(group, Value()))
      count = 0;
  }

  NamedAttrList attributes;
  attributes.set("callee", builder.getStringAttr(call.name));
  attributes.set("input_counts", builder.getI64ArrayAttr(call.inputCounts));
  attributes.set("output_counts", builder.getI64ArrayAttr(call.outputCounts));
  if (!call.attributes.empty())
    attributes.set("arguments", call.attributes);
  if (isRandom)
    attributes.set("random", builder.getUnitAttr());
  llvm::Expected<Values> results =
      recordDygraph(dygraph::OperatorOp::getOperationName(), call.inputs,
                    attributes, llvm::sum_of(call.outputCounts));
  if (!results)
    return results;
  auto *next = results->begin();
  for (Value &value : values)
    if (value && next != results->end())
      value = *next++;
  return values;
}

void Recorder::eraseAfter(Operation *last) {
  Block *block = builder.getInsertionBlock();
  while (!block->empty() && &block->back() != last) {
    shapes.forget(&block->back());
    block->back().dropAllUses();
    block->back().erase();
  }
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
  // Python asks for all sizes of a tensor where it uses one.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ShapeOp, GatherOp, ConstantOp>(op) && op->use_empty())
      op->erase();
  });
  updateSignature(function);
  for (auto [position, name] : llvm::enumerate(names))
    function.setResultAttr(position, nameAttrName, builder.getStringAttr(name));
  return std::move(model);
}
