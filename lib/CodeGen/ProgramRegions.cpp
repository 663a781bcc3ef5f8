// Branches and loops of the entry function. A tensor crosses the edge of a
// region as the address of a row-major buffer, of which the receiver owns one
// reference, and as those of its sizes that do not follow from others.

#include "Kernels/Kernels.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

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

static bool startsBuffer(const TensorRef &tensor) {
  return tensor.layout.offset == 0 && tensor.layout.isRowMajor();
}

SmallVector<Value> Program::send(ValueRange values, ValueRange receivers) {
  SmallVector<Value> fields;
  for (auto [value, receiver] : llvm::zip_equal(values, receivers)) {
    TensorRef tensor = lookup(value);
    if (!startsBuffer(tensor))
      tensor = emitDenseCopy(*this, tensor);
    fields.push_back(getAddress(tensor));
    tensor.buffer->lastUse = call("retain", {fields.back()});
    for (auto [size, sent] :
         llvm::zip_equal(shapes.getShape(receiver), shapes.getShape(value)))
      if (getOwnUnknown(size, receiver))
        fields.push_back(emit(sent));
  }
  return fields;
}

void Program::receive(ValueRange receivers, ValueRange fields) {
  auto next = fields.begin();
  for (Value receiver : receivers) {
    Shape shape = shapes.getShape(receiver);
    Buffer &buffer = buffers.emplace_back();
    buffer.address = *next++;
    buffer.isShared = true;
    for (Dim size : shape)
      if (const DimAtom *unknown = getOwnUnknown(size, receiver))
        atoms[unknown] = *next++;
    bind(receiver,
         {&buffer, getElementTypeOrSelf(receiver), Layout::dense(shape)});
  }
}

/// False after a failure, which thus ends every loop.
Value Program::loadCondition(Value condition) {
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                               load(lookup(condition)), constant(0));
}

void Program::inBlock(Block &block, function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(builder);
  llvm::SaveAndRestore outerSizes(sizes);
  llvm::SaveAndRestore outerAtoms(atoms);
  llvm::SaveAndRestore outerChecks(checked);
  builder.setInsertionPointToEnd(&block);
  body();
}

void Program::addBranch(Operation *op, function_ref<void(Block &)> emitBlock) {

  OperationState state(builder.getLoc(), scf::IfOp::getOperationName());
  state.addOperands(loadCondition(op->getOperand(0)));
  state.addRegion();
  state.addRegion();
  for (Value result : op->getResults()) {
    state.addTypes(scratch.getType());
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

void Program::addLoop(Operation *op, function_ref<void(Block &)> emitBlock) {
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

std::optional<TensorRef> Program::extend(const TensorRef &head,
                                         ArrayRef<Dim> shape) {
  if (!head.buffer->isShared || !isa<BlockArgument>(head.buffer->address) ||
      !startsBuffer(head))
    return std::nullopt;
  TensorRef result = allocate(head.elementType, shape);
  Value used = emit(head.layout.getCount() * getByteWidth(head.elementType));
  auto factors = llvm::map_to_vector(result.buffer->factors,
                                     [&](Dim factor) { return emit(factor); });
  func::CallOp extension = call("extend",
                                {head.buffer->address, used, pass(factors),
                                 constant(std::ssize(factors))},
                                scratch.getType());
  head.buffer->lastUse = extension;
  result.buffer->address = extension.getResult(0);
  result.buffer->isShared = true;
  return result;
}
