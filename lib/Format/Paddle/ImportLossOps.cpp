// Losses, which a model may compute beside its prediction.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;

static void importSoftmaxCrossEntropy(OpReader &op) {
  op.ignore({"numeric_stable_mode", "ignore_index"});
  Expr logits = op.input("Logits"), label = op.input("Label");
  int64_t axis = logits.axis(op.getInt("axis", -1));
  bool normalizes = op.getBool("use_softmax", true);
  // Paddle's softmax takes no logit as more than 64 below the largest.
  Expr shifted = logits - logits.reduce<MaxOp>(axis, /*keepdim=*/true);
  Expr logs = normalizes ? buildLogSoftmax(max(shifted, Expr(-64)), axis)
                         : logits.apply<LogOp>();
  op.sideOutput("Softmax",
                [&] { return normalizes ? logs.apply<ExpOp>() : logits; });
  if (op.getBool("soft_label", false))
    return op.output("Loss", 0 - (label * logs).sum(axis, /*keepdim=*/true));
  Expr classes = label.toI64(),
       isIgnored = equal(classes, whole(op.getInt("ignore_index", -100)));
  op.output("Loss",
            where(isIgnored, 0,
                  0 - logs.takeAlong(where(isIgnored, 0, classes), axis)));
}

static void importSigmoidCrossEntropy(OpReader &op) {
  Expr x = op.input("X"), label = op.input("Label");
  Expr counts = ~equal(label, whole(op.getInt("ignore_index", -100)));
  if (op.has("pos_weight"))
    op.refuse("a pos_weight");
  Expr loss = where(counts,
                    max(x, Expr(0)) - x * label +
                        (0 - x.apply<AbsOp>()).apply<ExpOp>().apply<Log1pOp>(),
                    0);
  op.output("Out", op.getBool("normalize", false)
                       ? loss / max(x.like(counts).apply<SumOp>(), Expr(1e-5))
                       : loss);
}

static void importHuber(OpReader &op) {
  double delta = op.getReal("delta", 1);
  Expr residual = op.input("Y") - op.input("X"), size = residual.apply<AbsOp>();
  op.output("Out", where(size <= delta, residual * residual * 0.5,
                         (size - 0.5 * delta) * delta));
  op.sideOutput("Residual", [&] { return residual; });
}

void paddle::addLossImporters(OpImporters &importers) {
  importers["huber_loss"] = importHuber;
  importers["sigmoid_cross_entropy_with_logits"] = importSigmoidCrossEntropy;
  importers["softmax_with_cross_entropy"] = importSoftmaxCrossEntropy;
  importers["bce_loss"] = [](OpReader &op) {
    Expr x = op.input("X"), label = op.input("Label");
    auto log = [](const Expr &p) { return max(p.apply<LogOp>(), Expr(-100)); };
    op.output("Out", (label - 1) * log(1 - x) - label * log(x));
  };
  importers["label_smooth"] = [](OpReader &op) {
    Expr x = op.input("X");
    double share = op.getReal("epsilon", 0);
    op.output("Out", x * (1 - share) + (op.has("PriorDist")
                                            ? op.input("PriorDist").flatten()
                                            : x.like(1) / x.size(-1)) *
                                           share);
  };
}
