#include "Library.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isConstant(Value value) {
  return HostTensor::get(value).has_value();
}

const llvm::StringMap<Native> &paddle::getConstraints() {
  static const llvm::StringMap<Native> constraints = {
      {"IsConstant",
       {"v:", [](NativeCall &call) { return isConstant(call.value(0)); }}},
      {"AreConstant",
       {"V:",
        [](NativeCall &call) {
          return llvm::all_of(call.values(0), isConstant);
        }}},
      {"HasOneUse",
       {"v:", [](NativeCall &call) { return call.value(0).hasOneUse(); }}},
  };
  return constraints;
}
