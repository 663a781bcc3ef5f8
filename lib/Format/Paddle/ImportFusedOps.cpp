// The fused norms and rotary embedding of language models.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;

/// x + residual * share + bias, of which the last two may be absent.
static Expr readNormInput(OpReader &op, double share) {
  op.ignore({"quant_round_type", "quant_max_bound", "quant_min_bound"});
  if (op.getReal("quant_scale", -1) > 0)
    op.refuse("a quant_scale");
  Expr x = op.input("x");
  if (op.has("residual")) {
    Expr residual = op.input("residual");
    x = x + (share == 1 ? residual : residual * share);
    if (op.has("bias"))
      x = x + op.input("bias").reshape(
                  x.sizes(x.axis(op.getInt("begin_norm_axis", 1))));
    op.sideOutput("residual_out", [&] { return x; });
  }
  return x;
}

/// The weights are flat, and may be f32 beside an input of 16 bits.
static Expr readNormWeight(OpReader &op, StringRef slot, const Expr &x,
                           int64_t axis, double absent) {
  if (!op.has(slot))
    return x.like(absent);
  Expr weight = x.like(op.input(slot));
  return axis == x.rank() - 1 ? weight : weight.reshape(x.sizes(axis));
}

static void importFusedRmsNorm(OpReader &op) {
  Expr x = readNormInput(op, 1);
  int64_t axis = x.axis(op.getInt("begin_norm_axis", 1));
  Expr y = x.apply<RmsNormOp>(
      {readNormWeight(op, "norm_weight", x, axis, 1)},
      {{"epsilon", op.getReal("epsilon", 1e-5)}, {"begin_norm_axis", axis}});
  op.output("out", op.has("norm_bias")
                       ? y + readNormWeight(op, "norm_bias", x, axis, 0)
                       : y);
}

static void importFusedLayerNorm(OpReader &op) {
  Expr x = readNormInput(op, op.getReal("residual_alpha", 1));
  int64_t axis = x.axis(op.getInt("begin_norm_axis", 1));
  double epsilon = op.getReal("epsilon", 1e-5);
  // With neither weight, the op only adds.
  if (!op.has("norm_weight") && !op.has("norm_bias"))
    return op.output("out", x);
  op.output("out", x.apply<LayerNormOp>(
                       {readNormWeight(op, "norm_weight", x, axis, 1),
                        readNormWeight(op, "norm_bias", x, axis, 0)},
                       {{"epsilon", epsilon}, {"begin_norm_axis", axis}}));
}

/// [positions, width]: position / base^(2i / width) for both features of pair
/// i.
static Expr buildAngles(OpReader &op, const Expr &length, const Expr &width) {
  Expr base =
      op.literal(op.getReal("rotary_emb_base", 10000)).cast(op.getF32());
  Expr power = floorDivide(op.iota(width), 2) * 2 / width;
  return op.iota(length).cast(op.getF32()).unsqueeze(1) /
         base.apply<PowOp>({power});
}

/// The operands are [batch, positions, heads, features], or with `time_major`
/// have the positions first.
static void importFusedRotary(OpReader &op) {
  op.ignore({"rotary_emb_base"});
  Expr query = op.input("q");
  if (query.rank() != 4)
    return (void)op.reject("needs a query of rank 4");
  bool isTimeMajor = op.getBool("time_major", false),
       isInterleaved = op.getBool("use_neox_rotary_style", true);
  Expr length = query.size(isTimeMajor ? 0 : 1), width = query.size(3);
  auto readTable = [&](StringRef slot, bool isSine) {
    Expr table;
    if (op.has("sin") && op.has("cos")) {
      table = op.input(slot).reshape({-1, width});
    } else {
      Expr angles = buildAngles(op, length, width);
      table = isSine ? angles.apply<SinOp>() : angles.apply<CosOp>();
    }
    table = op.has("position_ids") ? table.gather(op.input("position_ids"))
                                   : table.slice(0, 0, length).unsqueeze(0);
    return query.like(isTimeMajor ? table.moveAxis(1, 0) : table).unsqueeze(2);
  };
  Expr sines = readTable("sin", true), cosines = readTable("cos", false);
  for (StringRef slot : {"q", "k", "v"}) {
    if (!op.has(slot))
      continue;
    Expr x = op.input(slot);
    op.sideOutput(("out_" + slot).str(), [&] {
      return x.expandOp("paddle.rotary_embedding", {cosines, sines},
                        {{"interleaved", isInterleaved}});
    });
  }
}

void paddle::addFusedImporters(OpImporters &importers) {
  importers["fused_bias_residual_layernorm"] = importFusedLayerNorm;
  importers["fused_rms_norm_quant"] = importFusedRmsNorm;
  importers["fused_rotary_position_embedding"] = importFusedRotary;
  importers["fused_rms_norm_ext"] = [](OpReader &op) {
    Expr x = op.input("x"), scale = op.input("scale");
    op.output("y", scale.like(x).apply<RmsNormOp>(
                       {scale}, {{"epsilon", op.getReal("epsilon", 1e-5)}}));
  };
}
