// Ops that make tensors from attributes and sizes.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

/// Paddle reads the text as a double, where the float attribute may have
/// rounded or overflowed.
static Expr readFill(OpReader &op) {
  Expr value = op.number({"ValueTensor"}, "value", 0);
  std::string text = op.getString("str_value", "");
  double real = 0;
  if (text.empty() || op.has("ValueTensor"))
    return value;
  if (StringRef(text).getAsDouble(real))
    return op.reject("has the str_value '" + text + "', which is no number");
  return op.literal(real);
}

static Value fill(OpReader &op, const Expr &value, const Expr &sizes,
                  Type type) {
  std::optional<HostTensor> known =
      sizes ? HostTensor::get(sizes) : std::nullopt;
  if (std::optional<double> literal = value.getLiteral(); literal && known)
    return op.full(known->getIntegers(), type, Number::get(*literal, type));
  return value.cast(type).expand(sizes);
}

static void importFill(OpReader &op) {
  op.output("Out", fill(op, readFill(op),
                        op.sizes({"ShapeTensor", "ShapeTensorList"}, "shape"),
                        op.getDtype("dtype", op.getF32())));
}

static void importFillLike(OpReader &op) {
  Expr x = op.input("X");
  op.output("Out", fill(op, readFill(op), x.apply<ShapeOp>(),
                        op.getDtype("dtype", x.type())));
}

Expr paddle::readBatchShape(OpReader &op) {
  Exprs sizes = llvm::map_to_vector<4>(op.getInts("shape"), whole);
  int64_t position = op.getInt("output_dim_idx", 0);
  if (position < 0 || position >= std::ssize(sizes))
    return op.reject("has an output_dim_idx outside its shape");
  sizes[position] = op.input("Input").size(op.getInt("input_dim_idx", 0));
  return Expr::list(op, sizes);
}

static void importFillBatchLike(OpReader &op) {
  op.output("Out", fill(op, readFill(op), readBatchShape(op),
                        op.getDtype("dtype", op.getF32())));
}

static void importRange(OpReader &op) {
  Expr start = op.input("Start");
  op.output("Out", buildArange(start, op.input("End"), op.input("Step"))
                       .cast(op.getDtype("dtype", start.type())));
}

/// This range includes its end, if a step falls on it.
static void importClosedRange(OpReader &op) {
  Expr start = op.input("Start").reshape({}),
       step = start.like(op.input("Step")).reshape({});
  Expr steps =
      (start.like(op.input("End")).reshape({}) - start).apply<DivideOp>({step});
  op.output("Out", buildSteps(start, step, steps.toI64() + 1)
                       .cast(start.type())
                       .cast(op.getDtype("dtype", start.type())));
}

/// Each half counts from its own end, so that both ends are exact.
static void importLinspace(OpReader &op) {
  Type type = op.getDtype("dtype", op.getF32()),
       wide = op.getBuilder().getF64Type();
  Expr start = op.input("Start").reshape({}).cast(type).cast(wide),
       stop = op.input("Stop").reshape({}).cast(type).cast(wide),
       count = op.number({"Num"}, "", 1);
  Expr index = op.iota(count), step = (stop - start) / max(count - 1, Expr(1));
  op.output("Out",
            where(index < max(floorDivide(count, 2), Expr(1)),
                  start + step * index, stop - step * (count - 1 - index))
                .cast(type));
}

static void importEye(OpReader &op) {
  Expr rows = op.number({}, "num_rows", 0),
       columns = op.number({}, "num_columns", -1);
  op.output("Out", buildOneHot(op.iota(rows),
                               columns.getLiteral() == -1 ? rows : columns, -1)
                       .cast(op.getDtype("dtype", op.getF32())));
}

static void importOneHot(OpReader &op, const Expr &index) {
  op.ignore({"allow_out_of_range"});
  op.output("Out",
            buildOneHot(index, op.number({"depth_tensor"}, "depth", -1), -1)
                .cast(op.getDtype("dtype", op.getF32())));
}

void paddle::addCreationImporters(OpImporters &importers) {
  importers["fill_constant"] = importers["empty"] = importFill;
  importers["eye"] = importEye;
  importers["fill_any_like"] = importers["fill_zeros_like"] = importFillLike;
  importers["fill_constant_batch_size_like"] = importFillBatchLike;
  importers["linspace"] = importLinspace;
  importers["range"] = importRange;
  importers["range_v2"] = importClosedRange;
  importers["assign_value"] = [](OpReader &op) {
    op.output("Out", op.getValues(op.getInts("shape"),
                                  op.getDtype("dtype", op.getF32())));
  };
  importers["full_int_array"] = [](OpReader &op) {
    op.ignore({"dtype"});
    op.output("out", op.integers(op.getInts("value")));
  };
  importers["one_hot"] = [](OpReader &op) {
    importOneHot(op, op.input("X").squeeze(-1));
  };
  importers["one_hot_v2"] = [](OpReader &op) {
    importOneHot(op, op.input("X"));
  };
}
