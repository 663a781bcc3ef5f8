#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

template <typename OpType>
static void collectOne(std::vector<PaddleFunction> &functions) {
  SmallVector<StringRef> operands;
  llvm::SplitString(OpType::slots, operands);
  if (operands.empty())
    return;
  StringRef result = operands.pop_back_val();
  functions.push_back({OpType::getOperationName().split('.').second, operands,
                       result, OpType::template hasTrait<OnlyDecomposed>(),
                       OpType::getAttributeNames()});
}

template <typename... Ops>
static void collect(std::vector<PaddleFunction> &functions) {
  (collectOne<Ops>(functions), ...);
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
        ,
#define GET_OP_LIST
#include "Dialect/Paddle/Composite.cpp.inc"
        >(all);
    return all;
  }();
  return functions;
}
