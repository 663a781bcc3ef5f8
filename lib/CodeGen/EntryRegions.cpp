// Branches and loops of the entry function. A tensor crosses the edge of a
// region as the address of a row-major buffer, of which the receiver owns one
// reference, and as those of its sizes that do not follow from others.

#include "EntryFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

/// The unknown that stands for this size of `value` alone, or null.
static const DimAtom *getOwnUnknown(Dim size, Value value) {
  const DimAtom *atom =
      size.isConstant() ? nullptr : size.getTerms()[0].factors[0];
  return atom && atom->kind == DimAtom::Size && atom->source == value ? atom
                                                                      : nullptr;
}

SmallVector<Value> EntryFunction::send(ValueRange values,
                                       ValueRange receivers) {
  SmallVector<Value> fields;
  for (auto [value, receiver] : llvm::zip_equal(values, receivers)) {
    fields.push_back(rt::RetainOp::create(builder, getAddress(lookup(value))));
    for (auto [size, sent] :
         llvm::zip_equal(shapes.getShape(receiver), shapes.getShape(value)))
      if (getOwnUnknown(size, receiver))
        fields.push_back(sizes.emit(sent));
  }
  return fields;
}

void EntryFunction::receive(ValueRange receivers, ValueRange fields) {
  auto next = fields.begin();
  for (Value receiver : receivers) {
    bindAddress(receiver, *next++);
    for (Dim size : shapes.getShape(receiver))
      if (const DimAtom *unknown = getOwnUnknown(size, receiver))
        sizes.bind(unknown, *next++);
  }
}

/// False after a failure, which thus ends every loop.
Value EntryFunction::loadCondition(Value condition) {
  Value zero = sizes.emit(Dim(0));
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                               load(lookup(condition)), zero);
}

void EntryFunction::inBlock(Block &block, function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(builder);
  llvm::SaveAndRestore outerChecks(checked);
  builder.setInsertionPointToEnd(&block);
  sizes.inRegion(body);
}

void EntryFunction::addBranch(Operation *op,
                              function_ref<void(Block &)> emitBlock) {
  OperationState state(builder.getLoc(), scf::IfOp::getOperationName());
  state.addOperands(loadCondition(op->getOperand(0)));
  state.addRegion();
  state.addRegion();
  for (Value result : op->getResults()) {
    state.addTypes(LLVM::LLVMPointerType::get(getContext()));
    for (Dim size : shapes.getShape(result))
      if (getOwnUnknown(size, result))
        state.addTypes(builder.getI64Type());
  }
  Operation *branch = builder.create(state);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), branch->getRegions())) {
    inBlock(to.emplaceBlock(), [&] {
      emitBlock(from.front());
      scf::YieldOp::create(builder, send(getYielded(from), op->getResults()));
    });
  }
  receive(op->getResults(), branch->getResults());
}

void EntryFunction::addLoop(Operation *op,
                            function_ref<void(Block &)> emitBlock) {
  Block &body = op->getRegion(0).front();
  auto sendWith = [&](ValueRange operands) {
    SmallVector<Value> fields =
        send(operands.drop_front(), body.getArguments());
    fields.push_back(loadCondition(operands.front()));
    return fields;
  };
  SmallVector<Value> inits = sendWith(op->getOperands());
  auto loop = scf::WhileOp::create(
      builder, ValueRange(inits).drop_back().getTypes(), inits,
      [](OpBuilder &b, Location loc, ValueRange fields) {
        scf::ConditionOp::create(b, loc, fields.back(), fields.drop_back());
      },
      /*afterBuilder=*/nullptr);
  inBlock(*loop.getAfterBody(), [&] {
    receive(body.getArguments(), loop.getAfterArguments());
    emitBlock(body);
    scf::YieldOp::create(builder, sendWith(body.back().getOperands()));
  });
  receive(op->getResults(), loop.getResults());
}

/// The size near `wanted` at which the last band overlaps the least.
static int64_t chooseBand(int64_t length, int64_t wanted, int64_t unit) {
  auto getCovered = [&](int64_t size) { return llvm::alignTo(length, size); };
  auto best = static_cast<int64_t>(llvm::alignTo(wanted, unit));
  for (int64_t size = best; size <= wanted * 3 / 2; size += unit)
    if (getCovered(size) < getCovered(best))
      best = size;
  return wanted * 3 / 2 >= length ? length : best;
}

void EntryFunction::forEachBand(Dim length, Dim wanted, int64_t unit,
                                function_ref<void(Dim, Dim)> body) {
  auto divideUp = [](Dim a, Dim b) { return Dim::floorDiv(a + b - 1, b); };
  Dim even = divideUp(length, divideUp(length, wanted));
  Dim size = Dim::min(
      length, length.isConstant() && wanted.isConstant()
                  ? chooseBand(length.getOffset(), wanted.getOffset(), unit)
                  : Dim::ceilDiv(even, unit) * unit);
  if (size == length)
    return body(0, length);

  // After a failure the sizes may be absurd, and a load gives 0.
  HostTensor one(RankedTensorType::get({}, builder.getI64Type()));
  one.set(0, {.integer = 1});
  Value step = sizes.emit(Dim(1)), start = sizes.emit(Dim(0)),
        isSound = load(addConstant(one)),
        end = arith::MulIOp::create(builder, isSound,
                                    sizes.emit(divideUp(length, size)));
  auto loop = scf::ForOp::create(builder, start, end, step);
  Dim counter = shapes.getShape(counters.addArgument(
      RankedTensorType::get({ShapedType::kDynamic}, builder.getI1Type()),
      getLoc()))[0];
  inBlock(*loop.getBody(), [&] {
    builder.setInsertionPointToStart(loop.getBody());
    sizes.bind(counter.getTerms()[0].factors[0], loop.getInductionVar());
    body(Dim::min(counter * size, length - size), size);
  });
}

bool EntryFunction::isCarriedByLoop(const TensorRef &tensor) {
  return isa_and_present<BlockArgument>(tensor.buffer->address) &&
         startsBuffer(tensor.layout);
}

void EntryFunction::extend(const TensorRef &head, const TensorRef &grown) {
  Value kept =
      sizes.emit(head.layout.getCount() * getByteWidth(head.elementType));
  grown.buffer->address =
      rt::ExtendOp::create(builder, head.buffer->address, kept,
                           emitSizes(grown.buffer->sizes), grown.elementType);
}

TensorRef EntryFunction::addJournal(const TensorRef &state, Dim count) {
  TensorRef journal = allocate(builder.getI64Type(), {count, 2});
  journal.buffer->address = rt::JournalOp::create(
      builder, getAddress(state), sizes.emit(count), state.elementType);
  return journal;
}
