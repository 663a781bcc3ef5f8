// An ONNX input that has an initializer is a weight that the caller may
// override. Binding it to that default lets it fold like any other weight.

#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Base.h"

#include "llvm/ADT/BitVector.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_BINDONNXDEFAULTS
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct BindOnnxDefaultsPass
    : paddle::impl::BindOnnxDefaultsBase<BindOnnxDefaultsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      auto builder = OpBuilder::atBlockBegin(&function.front());
      llvm::BitVector bound(function.getNumArguments());
      for (BlockArgument input : function.getArguments()) {
        unsigned position = input.getArgNumber();
        auto value = function.getArgAttrOfType<ElementsAttr>(
            position, onnx::defaultAttrName);
        if (!value ||
            llvm::is_contained(except, getInputName(function, position)))
          continue;
        bound.set(position);
        input.replaceAllUsesWith(getContext()
                                     .getLoadedDialect<PaddleDialect>()
                                     ->materializeConstant(builder, value,
                                                           value.getType(),
                                                           input.getLoc())
                                     ->getResult(0));
      }
      if (failed(function.eraseArguments(bound)))
        return signalPassFailure();
      updateSignature(function);
    }
  }
};
} // namespace
