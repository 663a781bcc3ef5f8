// The version of a dialect in bytecode.

#ifndef PADDLE_MLIR_DIALECT_VERSION_H
#define PADDLE_MLIR_DIALECT_VERSION_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::paddle {

/// Writes the dialect's version, and refuses a file of a later one. A file with
/// none has version 1. A dialect that raises its version derives from this and
/// migrates older ops in `upgradeFromVersion`.
class VersionedBytecode : public BytecodeDialectInterface {
public:
  struct Version : DialectVersion {
    uint64_t number = 0;
  };

  VersionedBytecode(Dialect *dialect, uint64_t current)
      : BytecodeDialectInterface(dialect), current(current) {}

  void writeVersion(DialectBytecodeWriter &writer) const override;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override;

private:
  uint64_t current;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_VERSION_H
