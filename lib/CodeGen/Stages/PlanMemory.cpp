// Ends the life of each buffer. The runtime's arena then reuses its memory.

#include "../Description.h"
#include "Stages.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::paddle;

/// The ops that use `address`, or an address that is computed from it.
static void collectUsers(Value address, SmallVectorImpl<Operation *> &users) {
  for (Operation *user : address.getUsers()) {
    users.push_back(user);
    if (isa<LLVM::GEPOp>(user))
      collectUsers(user->getResult(0), users);
  }
}

/// `reference` is owned by the block that defines it.
static void endLife(Value reference) {
  SmallVector<Operation *> users;
  collectUsers(reference, users);
  if (llvm::any_of(users, llvm::IsaPred<rt::ReleaseOp>))
    return;
  if (auto alloc = reference.getDefiningOp<rt::AllocOp>();
      alloc && llvm::any_of(users, llvm::IsaPred<rt::OutputOp>))
    return alloc.setOutput(true);

  Operation *last = nullptr;
  for (Operation *user : users) {
    Operation *outer = reference.getParentBlock()->findAncestorOpInBlock(*user);
    if (!last || last->isBeforeInBlock(outer))
      last = outer;
  }
  OpBuilder builder(reference.getContext());
  builder.setInsertionPointAfterValue(reference);
  if (last)
    builder.setInsertionPointAfter(last);
  rt::ReleaseOp::create(builder, reference.getLoc(), reference);
}

// The result of `rt.retain` is not listed: a branch or loop takes it over, and
// it comes back as one of that op's values.
void paddle::planMemory(ModuleOp module) {
  auto entry = module.lookupSymbol<func::FuncOp>(entryName);
  if (!entry)
    return;
  SmallVector<Value> values;
  entry.walk([&](Operation *op) {
    if (isa<rt::AllocOp, rt::ExtendOp, scf::IfOp, scf::WhileOp>(op))
      llvm::append_range(values, op->getResults());
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      llvm::append_range(values, loop.getAfterArguments());
  });
  for (Value value : values)
    if (isa<LLVM::LLVMPointerType>(value.getType()))
      endLife(value);
}
