#include "paddle-mlir/Dialect/Version.h"

using namespace mlir;
using namespace mlir::paddle;

void VersionedBytecode::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(current);
}

std::unique_ptr<DialectVersion>
VersionedBytecode::readVersion(DialectBytecodeReader &reader) const {
  auto version = std::make_unique<Version>();
  if (failed(reader.readVarInt(version->number)))
    return nullptr;
  if (version->number <= current)
    return version;
  reader.emitError() << "the file has version " << version->number
                     << " of the '" << getDialect()->getNamespace()
                     << "' dialect, and the newest that can be read is "
                     << current << ": it needs a later paddle-mlir";
  return nullptr;
}
