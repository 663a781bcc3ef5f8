// Gathers, scatters and sorts.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;

static Expr scatter(const Expr &x, const Expr &index, const Expr &updates,
                    StringRef reduce) {
  return x.apply<ScatterNdOp>({index, updates}, {{"reduce", reduce}});
}

static void importGather(OpReader &op) {
  op.ignore({"overwrite"});
  Expr index = op.input("Index");
  // A column of indices counts as a vector.
  if (index.rank() == 2 && index.size(1).getLiteral().value_or(1) == 1)
    index = index.squeeze(1);
  op.output("Out",
            op.input("X").gather(index, op.fixedInt({"Axis"}, "axis", 0)));
}

/// Rows that are not overwritten are replaced by the sum of their updates.
static void importScatter(OpReader &op) {
  Expr x = op.input("X"), ids = op.input("Ids"), updates = op.input("Updates");
  if (updates.rank() < x.rank())
    updates = updates.unsqueeze(0);
  Expr index = ids.flatten().unsqueeze(1);
  updates = updates.slice(0, 0, index.size(0));
  op.output("Out",
            op.getBool("overwrite", true)
                ? scatter(x, index, updates, "assign")
                : scatter(scatter(x, index, x.like(0).expand(updates.sizes()),
                                  "assign"),
                          index, updates, "add"));
}

static void importPutAlongAxis(OpReader &op) {
  Expr x = op.input("Input"), index = op.input("Index"),
       updates = x.like(op.input("Value"));
  int64_t axis = op.getInt("Axis", 0);
  std::string listed = op.getString("Reduce", "assign");
  bool includesSelf = op.getBool("Include_self", true);
  for (int64_t i = 0; i < updates.rank(); ++i)
    if (!(updates.size(i) - index.size(i)).getLiteral() ||
        updates.size(i).getLiteral() > index.size(i).getLiteral())
      updates = updates.slice(i, 0, index.size(i));
  updates = updates.expand(index.sizes());
  auto put = [&](const Expr &into, const Expr &values, StringRef reduce) {
    return into.apply<PutAlongAxisOp>(
        {index, into.like(values).expand(index.sizes())},
        {{"reduce", reduce}, {"axis", axis}});
  };
  auto [reduce, neutral] =
      llvm::StringSwitch<std::pair<StringRef, double>>(listed)
          .Cases({"add", "mean"}, {"add", 0})
          .Cases({"mul", "multiply"}, {"mul", 1})
          .Case("amax", {"max", -HUGE_VAL})
          .Case("amin", {"min", HUGE_VAL})
          .Default({"assign", 0});
  if (reduce == "assign" && listed != "assign")
    op.refuse("Reduce '" + listed + "'");
  Expr result =
      put(includesSelf || reduce == "assign" ? x : put(x, neutral, "assign"),
          updates, reduce);
  if (listed == "mean") {
    Expr counts = put(x.like(includesSelf ? 1 : 0).expand(x.sizes()), 1, "add");
    counts = max(counts, Expr(1));
    result = isa<FloatType>(x.type()) ? result / counts
                                      : floorDivide(result, counts);
  }
  op.output("Result", result);
}

static void importIndexPut(OpReader &op) {
  Expr x = op.input("x");
  Exprs columns;
  for (const Expr &index : op.someInputs("indices")) {
    Expr found = index.type().isInteger(1) ? buildNonZero(index) : Expr();
    for (int64_t axis = 0; found && axis < index.rank(); ++axis)
      columns.push_back(found.at(1, axis));
    if (!found)
      columns.push_back(index.toI64());
  }
  if (columns.empty())
    return (void)op.refuse("a scalar mask");
  Expr all = columns.front();
  for (const Expr &column : columns)
    all = all.expand(column.apply<ShapeOp>());
  for (Expr &column : columns)
    column = column.expand(all.apply<ShapeOp>());
  Expr updates = x.like(op.input("value"))
                     .expand(join({all.sizes(), x.sizes(std::ssize(columns))}));
  op.output("out", scatter(x, stack(columns, -1), updates,
                           op.getBool("accumulate", false) ? "add" : "assign"));
}

static void outputSorted(OpReader &op, const Expr &values,
                         const Expr &indices) {
  op.sideOutput("Out", [&] { return values; });
  op.sideOutput("Indices", [&] { return indices; });
}

static void importTopK(OpReader &op) {
  op.ignore({"sorted"});
  Expr x = op.input("X");
  auto [values, indices] =
      buildTopK(x.rank() == 0 ? x.flatten() : x, op.number({"K"}, "k", 1),
                op.getInt("axis", -1), op.getBool("largest", true));
  outputSorted(op, x.rank() == 0 ? x : values,
               x.rank() == 0 ? indices.reshape({}) : indices);
}

static void importKthValue(OpReader &op) {
  Expr x = op.input("X"), k = whole(op.getInt("k", 1));
  int64_t axis = op.getInt("axis", -1);
  Expr index = x.argsort(axis).slice(axis, k - 1, k).unflatten(axis, {1});
  SmallVector<int64_t> dropped(op.getBool("keepdim", false) ? 0 : 1, axis);
  outputSorted(op, x.takeAlong(index, axis).squeeze(dropped),
               index.squeeze(dropped));
}

static void importSearchSorted(OpReader &op) {
  Expr bounds = op.input("SortedSequence").unsqueeze(-2),
       values = op.input("Values").unsqueeze(-1);
  if (values.rank() == 1)
    bounds = bounds.flatten();
  Expr isAfter =
      ~(op.getBool("right", false) ? values < bounds : values <= bounds);
  op.output("Out", isAfter.toI64().sum(-1).cast(op.getBool("out_int32", false)
                                                    ? op.getI32()
                                                    : op.getI64()));
}

void paddle::addIndexImporters(OpImporters &importers) {
  importers["gather"] = importGather;
  importers["index_put"] = importIndexPut;
  importers["kthvalue"] = importKthValue;
  importers["put_along_axis"] = importPutAlongAxis;
  importers["scatter"] = importScatter;
  importers["searchsorted"] = importSearchSorted;
  importers["top_k"] = importers["top_k_v2"] = importTopK;
  importers["argsort"] = [](OpReader &op) {
    op.ignore({"stable"});
    Expr x = op.input("X");
    int64_t axis = op.getInt("axis", -1);
    Expr order = x.argsort(axis, op.getBool("descending", false));
    outputSorted(op, x.takeAlong(order, axis), order);
  };
  importers["gather_nd"] = [](OpReader &op) {
    op.output("Out", op.input("X").apply<GatherNdOp>({op.input("Index")}));
  };
  importers["index_add"] = [](OpReader &op) {
    int64_t axis = op.getInt("axis", 0);
    op.output("Out", scatter(op.input("X").moveAxis(axis, 0),
                             op.input("Index").unsqueeze(-1),
                             op.input("AddValue").moveAxis(axis, 0), "add")
                         .moveAxis(0, axis));
  };
  importers["index_sample"] = [](OpReader &op) {
    op.output("Out", op.input("X").takeAlong(op.input("Index"), 1));
  };
  importers["index_select"] = [](OpReader &op) {
    op.output("Out", op.input("X").gather(op.input("Index").flatten(),
                                          op.getInt("dim", 0)));
  };
  importers["masked_select"] = [](OpReader &op) {
    Expr x = op.input("X"), mask = op.input("Mask").expand(x.apply<ShapeOp>());
    op.output("Y", x.expand(mask.apply<ShapeOp>())
                       .flatten()
                       .gather(buildNonZero(mask.flatten()).squeeze(1)));
  };
  importers["scatter_nd_add"] = [](OpReader &op) {
    op.output("Out", scatter(op.input("X"), op.input("Index"),
                             op.input("Updates"), "add"));
  };
  importers["take_along_axis"] = [](OpReader &op) {
    op.output("Result", op.input("Input").takeAlong(op.input("Index"),
                                                    op.getInt("Axis", 0)));
  };
  importers["where_index"] = [](OpReader &op) {
    op.output("Out", buildNonZero(op.input("Condition")));
  };
}
