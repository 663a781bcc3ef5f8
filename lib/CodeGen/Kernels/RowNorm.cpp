// Softmax and norms, a row at a time.

#include "Vectors.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::emitRowNorm(EntryFunction &entry, Operation *op,
                         const TensorRef &output) {
  Shape shape = entry.shapes.getShape(op->getResult(0));
  TensorRef input = entry.lookup(op->getOperand(0));
  Epilogue epilogue = Epilogue::store(output);
  if (op->getNumOperands() > 1)
    epilogue.formula = epilogue.formula *
                       epilogue.read(entry.lookup(op->getOperand(1)), shape);
  if (op->getNumOperands() > 2)
    epilogue.formula = epilogue.formula +
                       epilogue.read(entry.lookup(op->getOperand(2)), shape);
  input.layout.sizes = shape;
  collapseTensors(epilogue.tensors, 1, {&input.layout});

  VectorKernel k(entry, op->getName().stripDialect());
  EpilogueWriter writer(k, epilogue);
  Address from = k.address(input);
  Index length = k.size(shape.back());
  Formula a = k.input(0), b = k.input(1);
  k.forEachTask(
      ArrayRef(input.layout.sizes).drop_back(), [&](const Indices &at) {
        Address row = k.advance(from, k.offset(input.layout, at));
        Addresses outputs = writer.locate(at);
        auto load = [&](Span span) {
          return k.load(row, span, input.layout.strides.back());
        };
        auto sum = [&](function_ref<Value(Span)> map) {
          return k.reduceRow(length, 0, a + b, map);
        };
        auto writeScaled = [&](Value factor, function_ref<Value(Span)> map) {
          k.forEachSpan(0, length, [&](Span span) {
            writer.write(outputs, span, k.apply(a * b, {map(span), factor}));
          });
        };

        if (isa<SoftmaxOp, LogSoftmaxOp>(op)) {
          // This maximum may skip a NaN, which reaches the result through the
          // sum.
          constexpr double longRow = 1024;
          Value largest =
              k.reduceRow(length, -HUGE_VAL, select(a < b, b, a), load,
                          shape.back().estimate() >= longRow ? 4 : 1);
          Value total = sum([&](Span span) {
            Value power = k.apply(exp(a - b), {load(span), largest});
            if (isa<SoftmaxOp>(op))
              k.store(power, outputs.front(), span);
            return power;
          });
          if (isa<LogSoftmaxOp>(op)) {
            Value shift = k.apply(log(a), total);
            return k.forEachSpan(0, length, [&](Span span) {
              writer.write(
                  outputs, span,
                  k.apply(a - b - k.input(2), {load(span), largest, shift}));
            });
          }
          return writeScaled(k.apply(1 / a, total), [&](Span span) {
            return k.load(outputs.front(), span);
          });
        }
        // Two passes: mean(x * x) - mean(x)^2 would cancel when the mean is
        // large.
        Value count = k.splat(length),
              mean = isa<LayerNormOp>(op) ? k.apply(a / b, {sum(load), count})
                                          : Value();
        auto centered = [&](Span span) {
          return mean ? k.apply(a - b, {load(span), mean}) : load(span);
        };
        Value squares =
            sum([&](Span span) { return k.apply(a * a, centered(span)); });
        double epsilon =
            cast<FloatAttr>(getEffectiveAttr(op, "epsilon")).getValueAsDouble();
        writeScaled(k.apply(1 / sqrt(a / b + epsilon), {squares, count}),
                    centered);
      });
  k.launch(Dim::product(shape) * 8);
}
