// Keeps compiled models on disk, so that a later process need not compile them.

#ifndef PADDLE_MLIR_LIB_DRIVER_COMPILECACHE_H
#define PADDLE_MLIR_LIB_DRIVER_COMPILECACHE_H

#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Runtime/Executable.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::paddle {

/// The place of one compilation in the cache.
class CacheEntry {
public:
  /// For `pipeline` run on `module`. Nothing if the cache is off, and an error
  /// if its settings in the environment are wrong.
  static llvm::Expected<std::optional<CacheEntry>>
  find(ModuleOp module, const OpPassManager &pipeline, const Target &target);

  /// Adds the warnings that compiling gave. Null if the entry is absent or
  /// damaged.
  std::shared_ptr<const runtime::Executable>
  load(int threads, std::vector<std::string> &warnings) const;
  /// A failure costs only time, so it is a warning.
  void store(const runtime::Executable &executable,
             ArrayRef<std::string> warnings) const;

private:
  MLIRContext *context = nullptr;
  std::string folder, key;
  /// The model's path, which messages begin with. It is no part of the key.
  std::string source;
  uint64_t maxBytes = 0;
  /// Whether the user named the folder.
  bool isChosen = false;
};

/// 32 hexadecimal digits for all that the compiled code depends on, except the
/// path of the model. Empty after a diagnostic.
std::string computeCacheKey(ModuleOp module, const OpPassManager &pipeline,
                            const Target &target);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DRIVER_COMPILECACHE_H
