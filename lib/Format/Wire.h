// Looks into an encoded protobuf message without building it.

#ifndef PADDLE_MLIR_LIB_FORMAT_WIRE_H
#define PADDLE_MLIR_LIB_FORMAT_WIRE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::paddle {

/// Hands `take` the contents of each occurrence of one length-delimited field,
/// and `skip` every other field whole. False if the message is damaged or
/// `take` says so. `bytes` must be under 2 GB.
bool forEachField(llvm::StringRef bytes, int field,
                  llvm::function_ref<bool(llvm::StringRef)> take,
                  llvm::function_ref<void(llvm::StringRef)> skip = nullptr);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_WIRE_H
