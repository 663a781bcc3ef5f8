// Reductions, scans and matrix products.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

/// The attributes of a reduction. No axes mean all.
static SmallVector<Setting> readAxes(OpReader &op, const Expr &x,
                                     StringRef axesName = "dim",
                                     StringRef keepName = "keep_dim") {
  Ints axes = op.fixedInts({"AxisTensor", "AxisTensorList"}, axesName,
                           axesName == "dim" ? Ints{0} : Ints());
  if (op.getBool("reduce_all", false) || x.rank() == 0)
    axes.clear();
  op.ignore({"in_dtype"});
  return {{"axis", axes}, {"keepdim", op.getBool(keepName, false)}};
}

template <typename OpType>
static void importReduce(OpReader &op) {
  Expr x = op.input("X");
  bool isLogical = llvm::is_one_of<OpType, AnyOp, AllOp>::value;
  // Paddle sums bools and 32-bit integers in 64 bits.
  bool widens = std::is_same_v<OpType, SumOp> &&
                (x.type().isInteger(1) || x.type().isInteger(32));
  Type type = op.getDtype("out_dtype", widens ? op.getI64() : x.type());
  if (isLogical)
    type = op.getI1();
  Type working = type.isInteger(1) && !isLogical ? op.getF32() : type;
  op.output("Out",
            x.cast(working).apply<OpType>({}, readAxes(op, x)).cast(type));
}

static Expr buildNorm(const Expr &x, double order, ArrayRef<Setting> axes) {
  Expr size = x.apply<AbsOp>();
  if (std::isinf(order))
    return order > 0 ? size.apply<MaxOp>({}, axes)
                     : size.apply<MinOp>({}, axes);
  if (order == 0 || order == 1)
    return (order == 0 ? x.like(~equal(x, 0)) : size).apply<SumOp>({}, axes);
  if (order == 2)
    return x.apply<SquareOp>().apply<SumOp>({}, axes).apply<SqrtOp>();
  return size.apply<PowOp>({x.like(order)})
      .apply<SumOp>({}, axes)
      .apply<PowOp>({x.like(1 / order)});
}

static void importPNorm(OpReader &op) {
  op.ignore({"epsilon"});
  Expr x = op.input("X");
  Ints axes = {op.getInt("axis", -1)};
  if (op.getBool("asvector", false) || x.rank() == 0)
    axes.clear();
  op.output("Out", buildNorm(x, op.getReal("porder", 2),
                             {{"axis", axes},
                              {"keepdim", op.getBool("keepdim", false)}}));
}

static void importLogSumExp(OpReader &op) {
  Expr x = op.input("X");
  op.output("Out", x.expandOp("paddle.logsumexp", {},
                              readAxes(op, x, "axis", "keepdim")));
}

template <typename OpType>
static void importArg(OpReader &op) {
  Expr x = op.input("X");
  int64_t axis = op.getInt("axis", -1);
  bool keeps = op.getBool("keepdims", false);
  Expr found =
      op.getBool("flatten", false) || x.rank() == 0
          ? x.flatten().apply<OpType>().reshape(Exprs(keeps ? x.rank() : 0, 1))
          : x.apply<OpType>({}, {{"axis", axis}, {"keepdim", keeps}});
  op.output("Out", found.cast(op.getDtype("dtype", op.getI64())));
}

static void importCumSum(OpReader &op) {
  Expr x = op.input("X");
  int64_t axis = op.getInt("axis", -1);
  bool flattens = op.getBool("flatten", false), isScalar = x.rank() == 0;
  Expr sums =
      (flattens || isScalar ? x.flatten() : x)
          .apply<CumSumOp>({}, {{"axis", flattens ? 0 : axis},
                                {"exclusive", op.getBool("exclusive", false)},
                                {"reverse", op.getBool("reverse", false)}});
  op.output("Out", isScalar && !flattens ? sums.reshape({}) : sums);
}

/// A diagonal of two axes, as the last axis.
static Expr buildDiagonal(OpReader &op, const Expr &x, int64_t offset,
                          int64_t rowAxis, int64_t columnAxis) {
  rowAxis = x.axis(rowAxis);
  columnAxis = x.axis(columnAxis);
  if (rowAxis == columnAxis)
    return op.reject("needs two different axes");
  Expr row = max(0 - whole(offset), Expr(0)),
       column = max(whole(offset), Expr(0));
  Expr step = op.iota(min(x.size(rowAxis) - row, x.size(columnAxis) - column));
  return x.moveAxis(rowAxis, -1)
      .moveAxis(columnAxis - (columnAxis > rowAxis), -1)
      .flatten(-2)
      .gather((step + row) * x.size(columnAxis) + step + column, -1);
}

static Expr readDiagonal(OpReader &op) {
  return buildDiagonal(op, op.input("Input"), op.getInt("offset", 0),
                       op.getInt("axis1", 0), op.getInt("axis2", 1));
}

static void importDiag(OpReader &op) {
  Expr x = op.input("X"), padding = op.getReal("padding_value", 0);
  int64_t offset = op.getInt("offset", 0);
  if (x.rank() == 2)
    return op.output("Out", buildDiagonal(op, x, offset, 0, 1));
  x = x.flatten();
  Expr column = op.iota(x.size(0) + std::abs(static_cast<double>(offset))),
       row = column.unsqueeze(1);
  op.output("Out", where(equal(column - row, whole(offset)),
                         x.gather(min(min(row, column), x.size(0) - 1)),
                         x.like(padding)));
}

static Expr readMatmul(OpReader &op, StringRef transposeX,
                       StringRef transposeY) {
  Expr x = op.input("X"), y = op.input("Y");
  return x.apply<MatmulOp>(
      {y}, {{"transpose_x", op.getBool(transposeX, false) && x.rank() > 1},
            {"transpose_y", op.getBool(transposeY, false) && y.rank() > 1}});
}

static void importLegacyMatmul(OpReader &op) {
  op.expect("head_number", 1);
  Expr product = readMatmul(op, "transpose_X", "transpose_Y");
  double alpha = op.getReal("alpha", 1);
  op.output("Out", alpha == 1 ? product
                              : product.apply<ScaleOp>({}, {{"scale", alpha}}));
}

/// Multiplies the trailing axes of X with the leading axes of Y.
static void importMul(OpReader &op) {
  Expr x = op.input("X").flatten(op.getInt("x_num_col_dims", 1)),
       y = op.input("Y");
  int64_t split = y.axis(op.getInt("y_num_col_dims", 1));
  Expr product = matmul(x, y.flatten(split).flatten(0, -2));
  op.output("Out", y.rank() - split == 1
                       ? product
                       : product.unflatten(-1, y.sizes(split)));
}

static void importFc(OpReader &op) {
  op.expect("padding_weights", 0);
  Expr y = matmul(op.input("Input").flatten(op.getInt("in_num_col_dims", 1)),
                  op.input("W"));
  if (op.has("Bias"))
    y = y + op.input("Bias").flatten();
  std::string activation = op.getString("activation_type", "");
  if (!activation.empty() && activation != "relu")
    op.refuse("activation_type '" + activation + "'");
  op.output("Out", activation.empty() ? y : y.apply<ReluOp>());
}

/// One step of Gauss-Jordan elimination on [matrices, rows, columns]. The row
/// with the largest element in `column` moves to the diagonal, is scaled to 1
/// there, and is subtracted from the others.
static Expr eliminate(OpReader &op, const Expr &rows, const Expr &column) {
  Expr place = op.iota(rows.size(1)), isOwn = equal(place, column);
  Expr best = where(column <= place, rows.gather(column, 2).apply<AbsOp>(), -1)
                  .apply<ArgMaxOp>({}, {{"keepdim", true}});
  Expr order = where(isOwn, best, where(equal(place, best), column, place));
  Expr swapped = rows.takeAlong(order.unsqueeze(2).expand(rows.sizes()), 1);
  Expr pivot = swapped.gather(column, 1).unsqueeze(1);
  pivot = pivot / pivot.gather(column, 2).unsqueeze(2);
  return where(isOwn.unsqueeze(1), pivot,
               swapped - swapped.gather(column, 2).unsqueeze(2) * pivot);
}

/// Reduces [x, identity] to [identity, inverse], in f64. A singular matrix
/// gives infinities or NaN.
static void importInverse(OpReader &op) {
  constexpr double maxUnrolled = 4;
  Expr x = op.input("Input");
  if (x.rank() < 2 || !isa<FloatType>(x.type()))
    return (void)op.reject("needs square matrices of floats");
  Expr size = x.size(-1);
  Expr rows = x.reshape({x.count(0, x.rank() - 2), size, size})
                  .cast(op.getBuilder().getF64Type());
  Expr identity = rows.like(buildOneHot(op.iota(size), size, -1));
  rows = concat({rows, identity.expand(rows.sizes())}, 2);
  Expr zero = op.literal(0).toI64();
  if (double count = size.getLiteral().value_or(HUGE_VAL);
      count <= maxUnrolled) {
    for (int64_t column = 0; column < static_cast<int64_t>(count); ++column)
      rows = eliminate(op, rows, zero + whole(column));
  } else {
    SmallVector<Value> results =
        buildWhile(op, zero < size, {zero, rows}, [&](ValueRange values) {
          Expr column = op.wrap(values[0]);
          return SmallVector<Value>{column + 1 < size, column + 1,
                                    eliminate(op, op.wrap(values[1]), column)};
        });
    rows = op.wrap(op.hasFailed() ? Value() : results[1]);
  }
  op.output("Output", x.like(rows.slice(2, size, size * 2)).reshape(x.sizes()));
}

static void importKron(OpReader &op) {
  Expr x = op.input("X"), y = op.input("Y");
  // Each axis of x is followed by that of y, and the two are then merged.
  Exprs left, right, sizes;
  for (int64_t axis = -std::max(x.rank(), y.rank()); axis < 0; ++axis) {
    Expr a = -axis <= x.rank() ? x.size(axis) : 1,
         b = -axis <= y.rank() ? y.size(axis) : 1;
    left.append({a, 1});
    right.append({1, b});
    sizes.push_back(a * b);
  }
  op.output("Out", (x.reshape(left) * y.reshape(right)).reshape(sizes));
}

static void importCross(OpReader &op) {
  // This axis stands for the first one of size 3.
  constexpr int64_t anyAxis = 9;
  Expr x = op.input("X"), y = op.input("Y");
  int64_t axis = op.getInt("dim", anyAxis);
  if (axis == anyAxis) {
    for (axis = 0; axis < x.rank() && x.size(axis).getLiteral() != 3; ++axis)
      if (!x.size(axis).getLiteral())
        op.refuse("no axis on an input of dynamic shape");
  }
  auto turn = [&](const Expr &v, ArrayRef<int64_t> order) {
    return v.unflatten(axis, {3}).gather(op.wrap(op.integers(order)), axis);
  };
  op.output("Out", turn(x, {1, 2, 0}) * turn(y, {2, 0, 1}) -
                       turn(x, {2, 0, 1}) * turn(y, {1, 2, 0}));
}

void paddle::addMathImporters(OpImporters &importers) {
  importers["cross"] = importCross;
  importers["kron"] = importKron;
  importers["bilinear_tensor_product"] = [](OpReader &op) {
    Expr y = (matmul(op.input("X"), op.input("Weight")) * op.input("Y"))
                 .sum(-1)
                 .moveAxis(0, 1);
    op.output("Out", op.has("Bias") ? y + op.input("Bias") : y);
  };
  importers["inverse"] = importInverse;
  importers["reduce_all"] = importReduce<AllOp>;
  importers["reduce_any"] = importReduce<AnyOp>;
  importers["reduce_max"] = importers["reduce_amax"] = importReduce<MaxOp>;
  importers["reduce_mean"] = importReduce<MeanOp>;
  importers["reduce_min"] = importers["reduce_amin"] = importReduce<MinOp>;
  importers["reduce_prod"] = importReduce<ProdOp>;
  importers["reduce_sum"] = importReduce<SumOp>;
  importers["arg_max"] = importArg<ArgMaxOp>;
  importers["arg_min"] = importArg<ArgMinOp>;
  importers["cumsum"] = importCumSum;
  importers["diag_v2"] = importDiag;
  importers["logsumexp"] = importLogSumExp;
  importers["p_norm"] = importPNorm;
  importers["diagonal"] = [](OpReader &op) {
    op.output("Out", readDiagonal(op));
  };
  importers["trace"] = [](OpReader &op) {
    op.output("Out", readDiagonal(op).sum(-1));
  };
  importers["dist"] = [](OpReader &op) {
    op.output("Out",
              buildNorm(op.input("X") - op.input("Y"), op.getReal("p", 2), {}));
  };
  importers["frobenius_norm"] = [](OpReader &op) {
    Expr x = op.input("X");
    op.expect("out_dtype", -1);
    op.output("Out", buildNorm(x, 2, readAxes(op, x)));
  };
  importers["mean"] = [](OpReader &op) {
    op.output("Out", op.input("X").apply<MeanOp>());
  };
  importers["norm"] = [](OpReader &op) {
    Expr x = op.input("X");
    Expr norm =
        (x.apply<SquareOp>().sum(op.getInt("axis", 1), /*keepdim=*/true) +
         op.getReal("epsilon", 1e-10))
            .apply<SqrtOp>();
    op.output("Out", x / norm);
    op.sideOutput("Norm", [&] { return norm; });
  };
  importers["squared_l2_norm"] = [](OpReader &op) {
    op.output("Out", op.input("X").apply<SquareOp>().apply<SumOp>().flatten());
  };

  importers["fc"] = importFc;
  importers["matmul"] = importLegacyMatmul;
  importers["mul"] = importMul;
  importers["addmm"] = [](OpReader &op) {
    op.output("Out", op.input("Input").expandOp(
                         "paddle.addmm", {op.input("X"), op.input("Y")},
                         {{"alpha", op.getReal("Alpha", 1)},
                          {"beta", op.getReal("Beta", 1)}}));
  };
  importers["bmm"] = [](OpReader &op) {
    op.output("Out", matmul(op.input("X"), op.input("Y")));
  };
  importers["dot"] = [](OpReader &op) {
    op.output("Out", (op.input("X") * op.input("Y")).sum(-1));
  };
  importers["einsum"] = [](OpReader &op) {
    op.output("Out", buildEinsum(op.getString("equation", ""),
                                 op.someInputs("Operands")));
  };
  importers["linear_v2"] = [](OpReader &op) {
    op.output("out",
              op.input("input").apply<MatmulOp>(
                  {op.input("weight")},
                  {{"transpose_y", op.getBool("transpose_weight", false)}}) +
                  op.input("bias"));
  };
  importers["matmul_v2"] = [](OpReader &op) {
    op.output("Out", readMatmul(op, "trans_x", "trans_y"));
  };
  importers["mv"] = [](OpReader &op) {
    op.output("Out", matmul(op.input("X"), op.input("Vec")));
  };
}
