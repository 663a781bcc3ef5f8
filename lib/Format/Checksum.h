// The checksum in the bytecode that we write.
//
// MLIR's reader trusts its input, so a damaged file must be refused before that
// sees it. Bytecode begins with a magic number, a version and the name of its
// producer, which may be any text. Ours is "paddle-mlir crc32=1a2b3c4d": the
// CRC of the whole file, with those eight digits taken as zeros.

#ifndef PADDLE_MLIR_LIB_FORMAT_CHECKSUM_H
#define PADDLE_MLIR_LIB_FORMAT_CHECKSUM_H

#include "mlir/IR/Operation.h"

namespace mlir::paddle {

LogicalResult writeWithChecksum(Operation *root, raw_ostream &stream);

/// False if the bytecode has no checksum, or the right one.
bool hasWrongChecksum(StringRef bytecode);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_CHECKSUM_H
