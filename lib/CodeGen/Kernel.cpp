#include "Kernel.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::paddle;

namespace mlir::paddle {

template <typename OpType>
Index Index::combine(Index a, Index b) {
  Kernel &kernel = a.kernel ? *a.kernel : *b.kernel;
  return {kernel, OpType::create(kernel.b, kernel.get(a), kernel.get(b))};
}

Index operator+(Index a, Index b) {
  int64_t constant =
      std::exchange(a.constant, 0) + std::exchange(b.constant, 0);
  Index sum = a.isConstant()   ? b
              : b.isConstant() ? a
                               : Index::combine<arith::AddIOp>(a, b);
  sum.constant = constant;
  return sum;
}

Index operator*(Index a, Index b) {
  if (a.isConstant())
    std::swap(a, b);
  if (a.isConstant() || b.is(0))
    return a.constant * b.constant;
  if (b.is(1))
    return a;
  int64_t constant =
      b.isConstant() ? std::exchange(a.constant, 0) * b.constant : 0;
  return Index::combine<arith::MulIOp>(a, b) + constant;
}

Index operator/(Index a, Index b) {
  // A size of 0 belongs to a kernel that never runs.
  if (b.is(1) || b.is(0) || a.is(0))
    return a;
  return a.isConstant() && b.isConstant()
             ? a.constant / b.constant
             : Index::combine<arith::DivUIOp>(a, b);
}

Index min(Index a, Index b) {
  return a.isConstant() && b.isConstant()
             ? std::min(a.constant, b.constant)
             : Index::combine<arith::MinSIOp>(a, b);
}

Index max(Index a, Index b) {
  return a.isConstant() && b.isConstant()
             ? std::max(a.constant, b.constant)
             : Index::combine<arith::MaxSIOp>(a, b);
}

} // namespace mlir::paddle

Kernel::Kernel(EntryFunction &entry, StringRef kind)
    : entry(entry), b(entry.getLoc(), entry.getContext()),
      function(func::FuncOp::create(
          b.getLoc(), kind,
          b.getFunctionType({b.getI64Type(), b.getI64Type()}, {}))),
      prologue(b) {
  b.setInsertionPointToEnd(function.addEntryBlock());
  status = arith::ConstantIntOp::create(b, 0, 32);
  prologue.setInsertionPoint(status.getDefiningOp());
}

void Kernel::launch(Dim work, StringRef fault) {
  bool canFault = status.getType() != b.getI32Type();
  func::ReturnOp::create(
      b, canFault ? LLVM::LoadOp::create(b, b.getI32Type(), status) : status);
  function.setType(
      b.getFunctionType(function.front().getArgumentTypes(), b.getI32Type()));
  entry.launch(function, arguments, tasks, work, canFault ? fault : "");
}

void Kernel::reportFault(Value condition) {
  if (status.getType() == b.getI32Type()) {
    status = allocateOnStack(b.getI32Type(), 1).pointer;
    LLVM::StoreOp::create(
        prologue, arith::ConstantIntOp::create(prologue, 0, 32), status);
  }
  // Without a branch, so that a loop around it can be vectorized.
  Type i32 = b.getI32Type();
  LLVM::StoreOp::create(
      b,
      arith::OrIOp::create(b, LLVM::LoadOp::create(b, i32, status),
                           arith::ExtUIOp::create(b, i32, condition)),
      status);
}

Value Kernel::addArgument(KernelArgument argument, Type type) {
  arguments.push_back(std::move(argument));
  return function.front().addArgument(type, b.getLoc());
}

Index Kernel::size(Dim dim) {
  if (dim.isConstant())
    return dim.getOffset();
  Value &value = sizes[dim.getKey().first];
  if (!value)
    value = addArgument(dim - dim.getOffset(), b.getI64Type());
  return Index(*this, value) + dim.getOffset();
}

Address Kernel::address(const TensorRef &tensor) {
  return {addArgument(tensor, b.getType<LLVM::LLVMPointerType>()),
          tensor.elementType};
}

Index Kernel::offset(const Layout &layout, ArrayRef<Index> indices) {
  Index sum = 0;
  for (auto [index, stride] : llvm::zip(indices, layout.strides))
    if (!index.is(0))
      sum = sum + index * size(stride);
  return sum;
}

Address Kernel::advance(Address address, Index elements) {
  for (Index part : {Index(*this, elements.value), Index(elements.constant)})
    if (!part.is(0))
      address.pointer = LLVM::GEPOp::create(b, address.pointer.getType(),
                                            getSignlessType(address.element),
                                            address.pointer, get(part));
  return address;
}

Address Kernel::allocateOnStack(Type element, int64_t count) {
  return {LLVM::AllocaOp::create(prologue, b.getType<LLVM::LLVMPointerType>(),
                                 getSignlessType(element), get(count),
                                 /*alignment=*/64),
          element};
}

Address Kernel::allocateTable(int64_t count) {
  return allocateOnStack(b.getType<LLVM::LLVMPointerType>(), count);
}

void Kernel::storeAddress(Address address, Address place) {
  LLVM::StoreOp::create(b, address.pointer, place.pointer);
}

Address Kernel::loadAddress(Address place, Type element) {
  return {LLVM::LoadOp::create(b, place.element, place.pointer), element};
}

Value Kernel::get(Index index) {
  if (!index.isConstant())
    return index.constant == 0
               ? index.value
               : arith::AddIOp::create(b, index.value, get(index.constant));
  Value &value = constants[index.constant];
  if (!value)
    value = arith::ConstantIntOp::create(prologue, index.constant, 64);
  return value;
}

Indices Kernel::delinearize(Index flat, ArrayRef<Dim> sizes) {
  Indices indices(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 0;) {
    if (sizes[axis] == 1)
      continue;
    bool isOutermost = Dim::product(sizes.take_front(axis)) == 1;
    Index rest = isOutermost ? 0 : flat / size(sizes[axis]);
    indices[axis] = isOutermost ? flat : flat - rest * size(sizes[axis]);
    flat = rest;
  }
  return indices;
}

void Kernel::forEachTask(ArrayRef<Dim> grid,
                         function_ref<void(const Indices &)> body) {
  tasks = Dim::product(grid);
  loop({*this, function.getArgument(0)}, {*this, function.getArgument(1)}, 1,
       [&](Index index) {
         task = index.value;
         body(delinearize(index, grid));
       });
}

void Kernel::forEachRunOfTasks(Dim count, int64_t longest,
                               function_ref<void(Index, Index)> body) {
  tasks = count;
  Index end(*this, function.getArgument(1));
  loop({*this, function.getArgument(0)}, end, longest,
       [&](Index first) { body(first, min(end - first, longest)); });
}

Value Kernel::isFirstTask() {
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, task,
                               function.getArgument(0));
}

void Kernel::loop(Index begin, Index end, int64_t step,
                  function_ref<void(Index)> body) {
  loop(begin, end, step, {}, [&](Index index, const Values &) {
    body(index);
    return Values();
  });
}

Values Kernel::loop(Index begin, Index end, int64_t step, const Values &start,
                    function_ref<Values(Index, Values)> body) {
  if (begin.value == end.value && end.constant - begin.constant <= step)
    return end.constant > begin.constant ? body(begin, start) : start;
  return scf::ForOp::create(
             b, get(begin), get(end), get(step), start,
             [&](OpBuilder &, Location, Value index, ValueRange carried) {
               scf::YieldOp::create(b, body({*this, index}, carried));
             })
      .getResults();
}

Value Kernel::less(Index a, Index b) {
  return this->b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, get(a),
                                             get(b));
}

Value Kernel::within(Index index, Index size) {
  return b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, get(index),
                                       get(size));
}

Value Kernel::both(Value a, Value b) {
  return this->b.createOrFold<arith::AndIOp>(a, b);
}
Value Kernel::either(Value a, Value b) {
  return this->b.createOrFold<arith::OrIOp>(a, b);
}

Value Kernel::isSame(Address a, Address b) {
  return LLVM::ICmpOp::create(this->b, LLVM::ICmpPredicate::eq, a.pointer,
                              b.pointer);
}

Address Kernel::choose(Value condition, Address a, Address b) {
  return {
      this->b.createOrFold<arith::SelectOp>(condition, a.pointer, b.pointer),
      a.element};
}

bool Kernel::isNever(Value condition) {
  return matchPattern(condition, m_Zero());
}

void Kernel::when(Value condition, function_ref<void()> then,
                  function_ref<void()> otherwise) {
  auto run = [](function_ref<void()> branch) {
    if (branch)
      branch();
    return Values();
  };
  when(
      condition, {}, [&] { return run(then); }, [&] { return run(otherwise); });
}

Values Kernel::when(Value condition, TypeRange types,
                    function_ref<Values()> then,
                    function_ref<Values()> otherwise) {
  if (matchPattern(condition, m_Constant()))
    return isNever(condition) ? otherwise() : then();
  auto branch = scf::IfOp::create(b, types, condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(b);
  for (auto [block, build] : {std::pair(branch.thenBlock(), then),
                              std::pair(branch.elseBlock(), otherwise)}) {
    b.setInsertionPointToEnd(block);
    scf::YieldOp::create(b, build());
  }
  return branch.getResults();
}
