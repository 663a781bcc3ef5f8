#include "PackedWeights.h"
#include "Description.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Threading.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t alignment = 64;

int64_t PackedWeights::place(const Buffer &buffer) {
  offsets.emplace_back(&buffer, size);
  size += llvm::divideCeilSigned(buffer.getBytes().getOffset(), alignment) *
          alignment;
  return offsets.back().second;
}

LogicalResult PackedWeights::attachTo(ModuleOp module) const {
  std::shared_ptr<void> memory = runtime::allocateAligned(size);
  if (!memory)
    return emitError(module.getLoc(),
                     "there is not enough memory for the weights");
  auto *bytes = static_cast<char *>(memory.get());
  std::memset(bytes, 0, size);
  parallelForEach(module.getContext(), offsets, [&](const auto &placed) {
    placed.first->fill(bytes + placed.second);
  });
  AsmResourceBlob blob(
      ArrayRef(bytes, size), alignment, [memory](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
  auto type =
      RankedTensorType::get({size}, IntegerType::get(module.getContext(), 8));
  module->setAttr(
      weightsAttrName,
      DenseResourceElementsAttr::get(type, "packed_weights", std::move(blob)));
  return success();
}
