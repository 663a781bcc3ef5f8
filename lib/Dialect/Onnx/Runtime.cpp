#include "paddle-mlir/Dialect/Onnx/Runtime.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::onnx;

namespace {
/// A set of types has a bit for each TensorProto.DataType.
struct Kernel {
  StringLiteral name;
  int64_t firstOpset, lastOpset;
  uint32_t resultTypes;
  /// The last also serves the further inputs of a variadic op.
  SmallVector<uint32_t, 3> inputTypes;
};
} // namespace

/// Sorted by name.
static ArrayRef<Kernel> getKernels() {
  static const std::vector<Kernel> kernels = {
#include "RuntimeKernels.inc"
  };
  return kernels;
}

int64_t onnx::getNewestRuntimeOpset() {
  static const int64_t newest =
      std::ranges::max(getKernels(), {}, &Kernel::lastOpset).lastOpset;
  return newest;
}

/// Where an op has no kernel in f16, onnxruntime casts to f32 by itself.
static bool holds(uint32_t types, Type type) {
  if (!type || !type.isIntOrFloat())
    return true;
  return (types >> getDataType(type) & 1) != 0 ||
         (type.isF16() && holds(types, Float32Type::get(type.getContext())));
}

/// These kernels are registered, and fail when they are run.
static bool isStub(StringRef name, Type result) {
  return llvm::is_contained({"GRU", "LSTM", "RNN"}, name) && result &&
         result.isF64();
}

bool onnx::hasRuntimeKernel(StringRef name, int64_t opset,
                            ArrayRef<Type> inputs, Type result) {
  auto fits = [&](const Kernel &kernel) {
    ArrayRef<uint32_t> allowed = kernel.inputTypes;
    for (auto [i, input] : llvm::enumerate(inputs))
      if (!allowed.empty() &&
          !holds(allowed[std::min(i, allowed.size() - 1)], input))
        return false;
    return kernel.firstOpset <= opset && opset <= kernel.lastOpset &&
           holds(kernel.resultTypes, result);
  };
  auto getName = [](const Kernel &kernel) { return StringRef(kernel.name); };
  ArrayRef<Kernel> kernels = getKernels();
  return !isStub(name, result) &&
         llvm::any_of(
             std::ranges::equal_range(kernels, name, std::less<>(), getName),
             fits);
}

bool onnx::hasRuntimeKernel(Operation *node, int64_t opset) {
  auto inputs = llvm::map_to_vector(node->getOperands(), [](Value input) {
    return getElementTypeOrSelf(input);
  });
  return isa<ConstantOp>(node) ||
         hasRuntimeKernel(getOpType(node), opset, inputs,
                          node->getNumResults() > 0
                              ? getElementTypeOrSelf(node->getResult(0))
                              : Type());
}
