#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

template <typename... Ops>
static void collect(std::vector<PaddleFunction> &functions) {
  for (auto [name, slots] : {std::pair<StringRef, StringRef>(
           Ops::getOperationName(), Ops::slots)...}) {
    SmallVector<StringRef> operands;
    llvm::SplitString(slots, operands);
    if (operands.empty())
      continue;
    StringRef result = operands.pop_back_val();
    functions.push_back({name.split('.').second, operands, result});
  }
}

ArrayRef<PaddleFunction> paddle::getPaddleFunctions() {
  static const std::vector<PaddleFunction> functions = [] {
    std::vector<PaddleFunction> all;
    collect<
#define GET_OP_LIST
#include "Dialect/Paddle/Unary.cpp.inc"
        ,
#define GET_OP_LIST
#include "Dialect/Paddle/Binary.cpp.inc"
        >(all);
    return all;
  }();
  return functions;
}
