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
