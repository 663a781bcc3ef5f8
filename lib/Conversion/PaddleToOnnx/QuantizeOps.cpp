// Quantization as QuantizeLinear and DequantizeLinear, which runtimes fuse with
// the ops between them. What those cannot say is written from its formula.

#include "Writer.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

static Value writeLinear(Operation *op, Writer &w) {
  Value x = op->getOperand(0);
  Expr scale = w.wrap(op->getOperand(1)), zero = w.wrap(op->getOperand(2));
  Shape shape = w.getShape(x), sizes = w.getShape(scale);
  bool isBias = zero.type().isInteger(32);
  if (!scale.type().isF32() || (!isByte(zero.type()) && !isBias) ||
      shape != w.getShape(op->getResult(0)) || sizes != w.getShape(zero))
    return {};
  // ONNX takes the zero point of 32-bit integers to be 0.
  if (std::optional<HostTensor> constant = HostTensor::get(Value(zero));
      isBias &&
      !(constant && constant->isSplat() && (*constant)[0].integer == 0))
    return {};
  SmallVector<Setting> settings;
  Exprs list;
  for (auto [i, size] : llvm::enumerate(sizes)) {
    auto axis = static_cast<int64_t>(shape.size() - sizes.size() + i);
    if (size == 1)
      continue;
    if (!list.empty() || size != shape[axis] ||
        !w.require(13, "a scale for each channel"))
      return {};
    settings.push_back({"axis", axis});
    list.push_back(-1);
  }
  return w.node(isa<QuantizeOp>(op) ? "QuantizeLinear" : "DequantizeLinear",
                {x, scale.reshape(list), zero.reshape(list)}, settings,
                getElementTypeOrSelf(op->getResult(0)));
}

void to_onnx::addQuantizeHandlers(Handlers &handlers) {
  handlers.add<QuantizeOp, DequantizeOp>(writeLinear);
}
