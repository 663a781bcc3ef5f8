// Writes elementwise ops and reductions.

#include "OpWriter.h"
#include "PirOps.h"

using namespace mlir;
using namespace mlir::paddle;

/// An op that Paddle has by the same name, with attributes of the same names.
static Expr spellSame(OpWriter &w, const PirOp &same) {
  NativeOp native = w.native(same.legacyType, same.results.front().slot);
  for (auto [port, operand] :
       llvm::zip_equal(same.operands, w.op->getOperands()))
    native.input(port.slot, operand);
  for (StringAttr name : w.op->getName().getAttributeNames()) {
    StringRef key = name;
    for (const PirOp::Attribute &attribute : same.attributes)
      if (attribute.name == name)
        key = attribute.legacyName;
    Attribute value = getEffectiveAttr(w.op, name);
    if (auto flag = dyn_cast<BoolAttr>(value))
      native.attr(key, flag.getValue());
    else
      native.real(key, cast<FloatAttr>(value).getValueAsDouble());
  }
  if (isa<MishOp>(w.op))
    native.real("threshold", 20);
  if (isa<BitwiseLeftShiftOp, BitwiseRightShiftOp>(w.op))
    native.attr("is_arithmetic", true);
  return native.create();
}

static Expr spell(ScaleOp op, OpWriter &w) {
  return w.unary("scale")
      .real("scale", op.getScale())
      .real("bias", op.getBias())
      .attr("bias_after_scale", true)
      .create();
}

static Expr spell(ClipOp op, OpWriter &w) {
  return w.unary("clip")
      .real("min", op.getMin())
      .real("max", op.getMax())
      .create();
}

static Expr spell(RoundOp, OpWriter &w) {
  return w.unary("round").integer("decimals", 0).create();
}

static Expr spell(PowOp, OpWriter &w) {
  Expr x = w.operand(0), y = w.operand(1);
  std::optional<double> exponent = getKnownNumber(y);
  if (exponent && y.rank() <= x.rank() && fitsFloatAttr(*exponent, x.type()) &&
      isa<FloatType>(x.type()))
    return w.unary("pow").real("factor", *exponent).create();
  return w.unary("elementwise_pow").input("Y", y).create();
}

static Expr spell(PReluOp, OpWriter &w) {
  Expr slope = w.operand(1);
  bool isShared = slope.count().getLiteral() == 1;
  return w.unary("prelu")
      .input("Alpha", slope.flatten())
      .text("mode", isShared ? "all" : "channel")
      .text("data_format", "NCHW")
      .create();
}

static Expr spellReduce(ReduceOpInterface op, OpWriter &w) {
  Expr x = w.operand(0);
  SmallVector<int64_t> axes;
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      axes.push_back(static_cast<int64_t>(axis));
  bool keeps = cast<BoolAttr>(getEffectiveAttr(op, "keepdim")).getValue();
  if (axes.empty())
    return x;
  NativeOp native = w.unary(("reduce_" + op->getName().stripDialect()).str())
                        .integers("dim", axes)
                        .attr("keep_dim", keeps)
                        .attr("reduce_all", std::ssize(axes) == x.rank());
  // Paddle would sum 32-bit integers in 64 bits.
  if (isa<SumOp>(op))
    native.dtype("in_dtype", x.type()).dtype("out_dtype", x.type());
  return native.create();
}

Value paddle::spellElementwiseOp(OpWriter &w) {
  if (auto reduce = dyn_cast<ReduceOpInterface>(w.op))
    return spellReduce(reduce, w);
  if (!isa<ElementwiseOpInterface>(w.op))
    return {};
  Expr x = w.operand(0);
  return llvm::TypeSwitch<Operation *, Expr>(w.op)
      .Case<ScaleOp, ClipOp, RoundOp, PowOp, PReluOp>(
          [&](auto op) { return spell(op, w); })
      .Case([&](AssignOp) { return x; })
      .Case([&](CastOp op) {
        return w.unary("cast")
            .dtype("in_dtype", x.type())
            .dtype("out_dtype", op.getDtype())
            .create();
      })
      .Case([&](NegOp) { return x.apply<ScaleOp>({}, {{"scale", -1.0}}); })
      .Case<WhereOp, Atan2Op>([&](Operation *op) {
        // These kernels do not broadcast.
        Exprs operands = w.broadcast(op->getOperands());
        NativeOp native = w.native(op->getName().stripDialect());
        for (auto [port, operand] : llvm::zip_equal(
                 findPirOp(op->getName().stripDialect())->operands, operands))
          native.input(port.slot, operand);
        return native.create();
      })
      .Default([&](Operation *) {
        const PirOp *same = findPirOp(w.op->getName().stripDialect());
        return same ? spellSame(w, *same) : w.wrap({});
      });
}
