#include "KernelSet.h"

using namespace mlir;
using namespace mlir::paddle;

func::FuncOp KernelSet::add(func::FuncOp kernel) {
  llvm::hash_code hash = llvm::hash_value(kernel.getName());
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  // DenseMap reserves the two largest keys.
  SmallVector<func::FuncOp> &candidates =
      kernelsByHash[static_cast<uint64_t>(hash) >> 1];
  for (func::FuncOp earlier : candidates) {
    if (OperationEquivalence::isRegionEquivalentTo(
            &earlier.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return earlier;
    }
  }
  kernel.setName((kernel.getName() + "_" + Twine(count++)).str());
  module.push_back(kernel);
  return candidates.emplace_back(kernel);
}
