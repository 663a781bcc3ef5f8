// The only file that an edit to a pattern recompiles.

#include "BuiltinPatterns.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

using namespace mlir;
using namespace mlir::paddle;

ArrayRef<BuiltinPatterns> paddle::getBuiltinPatterns() {
  static const BuiltinPatterns all[] = {

#include "Patterns/Table.inc"
  };
  return all;
}
