#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/OnnxOps/Expander.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_CONVERTONNXTOPADDLE
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct ConvertOnnxToPaddlePass
    : paddle::impl::ConvertOnnxToPaddleBase<ConvertOnnxToPaddlePass> {
  using Base::Base;

  void runOnOperation() override {
    if (!holdsOpsOf(getOperation(), "onnx"))
      return;
    OnnxExpander expander(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      int64_t keepFor = 0;
      if (keepWhole)
        keepFor = opset != 0 ? opset : onnx::getOpset(function);
      if (failed(expander.convertAll(function.getBody(), keepFor, opset == 0)))
        return signalPassFailure();
      updateSignature(function);
    }
  }
};
} // namespace
