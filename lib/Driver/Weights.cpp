#include "Weights.h"
#include "paddle-mlir/Dialect/MappedPages.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::paddle;

static void forEachBlob(MLIRContext *context,
                        function_ref<void(AsmResourceBlob &)> visit) {
  DialectResourceBlobManager &manager =
      DenseResourceElementsHandle::getManagerInterface(context)
          .getBlobManager();
  SmallVector<StringRef> keys;
  manager.getBlobMap([&](const auto &entries) {
    for (const auto &entry : entries)
      if (const AsmResourceBlob *blob = entry.second.getBlob();
          blob && !blob->getData().empty())
        keys.push_back(entry.first());
  });
  for (StringRef key : keys)
    visit(*manager.lookup(key)->getBlob());
}

TemporaryWeights::TemporaryWeights(MLIRContext *context) : context(context) {
  forEachBlob(context, [&](AsmResourceBlob &blob) { earlier.insert(&blob); });
}

TemporaryWeights::~TemporaryWeights() {
  if (!context)
    return;
  forEachBlob(context, [&](AsmResourceBlob &blob) {
    if (!earlier.contains(&blob))
      blob = {};
  });
}

llvm::Error paddle::checkWeightFiles(MLIRContext *context) {
  SmallVector<ArrayRef<char>> weights;
  forEachBlob(context, [&](AsmResourceBlob &blob) {
    weights.push_back(blob.getData());
  });
  std::string changed = findChangedFile(weights);
  if (changed.empty())
    return llvm::Error::success();
  return llvm::createStringError("error: '" + changed +
                                 "' holds the model's weights, and has changed "
                                 "since it was loaded: load it again");
}
