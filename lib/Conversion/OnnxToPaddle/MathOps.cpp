// Adapters for ONNX's elementwise ops, reductions, matrix products and norms.

#include "Adapters.h"

using namespace mlir;
using namespace mlir::paddle;

template <typename From, typename To>
static Value convertVariadic(From op, GraphBuilder &b) {
  if (op.getInputs().empty())
    return b.fail("it has no inputs");
  Value result = op.getInputs().front();
  for (Value input : op.getInputs().drop_front())
    result = b.create<To>({result, input});
  return result;
}

/// The exponent has another type than the base here.
static Value convertPow(onnx::PowOp op, GraphBuilder &b) {
  Type type = getElementTypeOrSelf(op.getX());
  Type common = isa<FloatType>(type) ? type : b.getBuilder().getF64Type();
  return b.cast(
      b.create<PowOp>({b.cast(op.getX(), common), b.cast(op.getY(), common)}),
      type);
}

static Value convertClip(onnx::ClipOp op, GraphBuilder &b) {
  Value result = op.getX();
  SmallVector<Setting> bounds;
  bool isFixed = isa<FloatType>(getElementTypeOrSelf(result));
  for (auto [name, input, attribute] :
       {std::tuple("min", Value(op.getLow()), op.getMin()),
        std::tuple("max", Value(op.getHigh()), op.getMax())}) {
    std::optional<HostTensor> constant = HostTensor::get(input);
    if (attribute)
      bounds.push_back({name, *attribute});
    else if (constant && constant->size() == 1)
      bounds.push_back({name, constant->getReal(0)});
    else
      isFixed &= !isGiven(input);
  }
  if (isFixed || (!isGiven(op.getLow()) && !isGiven(op.getHigh())))
    return b.create<ClipOp>({result}, bounds);
  if (isGiven(op.getLow()))
    result = b.create<MaximumOp>({result, b.reshape(op.getLow(), {})});
  return isGiven(op.getHigh())
             ? b.create<MinimumOp>({result, b.reshape(op.getHigh(), {})})
             : result;
}

static Value convertDropout(onnx::DropoutOp op, GraphBuilder &b) {
  if (llvm::is_contained(getList(b, op.getTrainingMode(), {}, "training_mode"),
                         1))
    return b.fail("training mode is not supported");
  return b.create<DropoutOp>({op.getX()});
}

template <typename From, typename To>
static Value convertReduce(From op, GraphBuilder &b) {
  Ints axes = getList(b, op.getAxesInput(), op.getAxes(), "axes");
  if (axes.empty() && op.getNoopWithEmptyAxes())
    return op.getX();
  return b.create<To>({op.getX()},
                      {{"axis", axes}, {"keepdim", op.getKeepdims() != 0}});
}

static Value convertGemm(onnx::GemmOp op, GraphBuilder &b) {
  auto scale = [&](Value x, double factor) {
    return factor == 1 ? x : b.create<ScaleOp>({x}, {{"scale", factor}});
  };
  Value product =
      scale(b.create<MatmulOp>({op.getA(), op.getB()},
                               {{"transpose_x", op.getTransA() != 0},
                                {"transpose_y", op.getTransB() != 0}}),
            op.getAlpha());
  if (!isGiven(op.getC()) || op.getBeta() == 0)
    return product;
  return b.create<AddOp>({product, scale(op.getC(), op.getBeta())});
}

/// Before opset 13, one softmax spans all axes from `axis` on.
static Value convertSoftmax(onnx::SoftmaxOp op, GraphBuilder &b) {
  Value x = op.getX();
  bool flattens = onnx::getOpset(op) < 13;
  int64_t axis = op.getAxis().value_or(flattens ? 1 : -1);
  if (!flattens || resolveAxis(x, axis) == getRank(x) - 1)
    return b.create<SoftmaxOp>({x}, {{"axis", axis}});
  Value rows =
      b.create<SoftmaxOp>({b.create<FlattenOp>({x}, {{"start_axis", axis}})});
  return b.create<ReshapeOp>({rows, b.create<ShapeOp>({x})},
                             {{"allow_zero", true}});
}

static Value convertBatchNorm(onnx::BatchNormalizationOp op, GraphBuilder &b) {
  if (op.getTrainingMode() || !op.getSpatial() || !op.getExtras().empty())
    return b.fail(
        "only spatial normalization with stored statistics is supported");
  auto weight = [&](Value value) {
    return b.cast(value, getElementTypeOrSelf(op.getX()));
  };
  return b.create<BatchNormOp>({op.getX(), weight(op.getMean()),
                                weight(op.getVar()), weight(op.getScale()),
                                weight(op.getB())},
                               {{"epsilon", op.getEpsilon()}});
}

static Value convertLayerNorm(onnx::LayerNormalizationOp op, GraphBuilder &b) {
  Value bias = isGiven(op.getB()) ? op.getB() : b.scalar(0, op.getX());
  return b.create<LayerNormOp>(
      {op.getX(), op.getScale(), bias},
      {{"epsilon", op.getEpsilon()}, {"begin_norm_axis", op.getAxis()}});
}

void paddle::addMathAdapters(Adapters &adapters) {
  adapters.add(convertVariadic<onnx::MaxOp, MaximumOp>);
  adapters.add(convertVariadic<onnx::MinOp, MinimumOp>);
  adapters.add(convertVariadic<onnx::SumOp, AddOp>);
  adapters.add(convertReduce<onnx::ReduceMaxOp, MaxOp>);
  adapters.add(convertReduce<onnx::ReduceMeanOp, MeanOp>);
  adapters.add(convertReduce<onnx::ReduceMinOp, MinOp>);
  adapters.add(convertReduce<onnx::ReduceProdOp, ProdOp>);
  adapters.add(convertReduce<onnx::ReduceSumOp, SumOp>);
  adapters.add(convertBatchNorm);
  adapters.add(convertClip);
  adapters.add(convertDropout);
  adapters.add(convertGemm);
  adapters.add(convertLayerNorm);
  adapters.add(convertPow);
  adapters.add(convertSoftmax);
}
