// Tensor arrays: lists that a loop writes and reads by position.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;

/// How many elements the items before `position` have.
static Expr countBefore(const TensorArray &array, const Expr &position) {
  return array.table.slice(0, 0, position).at(1, 0).sum(0);
}

static Expr readItem(const TensorArray &array, const Expr &position) {
  Expr row = array.table.gather(position), start = countBefore(array, position);
  return array.data.slice(0, start, start + row.at(0, 0))
      .reshape(row.slice(0, 1, INT32_MAX));
}

static TensorArray readFilled(OpReader &op) {
  TensorArray array = op.inputArray("X");
  if (!array.table)
    op.reject("reads an array that nothing has written");
  return array;
}

/// Positions that a write skips hold empty items.
static void importWrite(OpReader &op) {
  Expr item = op.input("X"), position = op.input("I").toI64().reshape({});
  Expr row = Expr::list(op, join({{item.count()}, item.sizes()})).unsqueeze(0);
  TensorArray array = op.overwrittenArray("Out");
  if (!array.table)
    array = {item.like(op.iota(0)), row.slice(0, 0, 0)};
  if ((array.table.size(1) - row.size(1)).getLiteral() != 0)
    op.refuse("items that differ in rank");
  Expr gap = row.like(0).expand(
      {max(position - array.table.size(0), Expr(0)), row.size(1)});
  op.outputArray("Out",
                 {concat({array.data.slice(0, 0, countBefore(array, position)),
                          item.flatten(),
                          array.data.slice(0, countBefore(array, position + 1),
                                           INT32_MAX)},
                         0),
                  concat({array.table.slice(0, 0, position), gap, row,
                          array.table.slice(0, position + 1, INT32_MAX)},
                         0)});
}

static void importJoin(OpReader &op) {
  TensorArray array = readFilled(op);
  bool stacks = op.getBool("use_stack", false);
  Expr length = array.table.size(0), first = readItem(array, op.literal(0));
  int64_t axis =
      (stacks ? first.unsqueeze(0) : first).axis(op.getInt("axis", 0));
  Expr sizes =
      stacks ? op.literal(1).expand(length) : array.table.at(1, axis + 1);
  op.sideOutput("OutIndex", [&] { return sizes.cast(op.getI32()); });
  if (stacks)
    return op.output(
        "Out",
        array.data.reshape(join({{length}, first.sizes()})).moveAxis(0, axis));
  if (axis == 0)
    return op.output(
        "Out", array.data.reshape(join({{sizes.sum(0)}, first.sizes(1)})));
  Expr one = op.literal(1).toI64();
  SmallVector<Value> joined =
      buildWhile(op, one < length, {one, first}, [&](ValueRange values) {
        Expr position = op.wrap(values[0]);
        return SmallVector<Value>{
            position + 1 < length, position + 1,
            concat({op.wrap(values[1]), readItem(array, position)}, axis)};
      });
  op.output("Out", op.hasFailed() ? Value() : joined[1]);
}

void paddle::addArrayImporters(OpImporters &importers) {
  importers["tensor_array_to_tensor"] = importJoin;
  importers["write_to_array"] = importWrite;
  importers["create_array"] = [](OpReader &op) {
    op.ignore({"dtype"});
    op.outputArray("Out", {op.wrap({}), op.wrap({})});
  };
  importers["lod_array_length"] = [](OpReader &op) {
    Expr table = op.inputArray("X").table;
    op.output("Out", Expr::list(op, table ? table.size(0) : 0));
  };
  importers["read_from_array"] = [](OpReader &op) {
    op.output("Out", readItem(readFilled(op), op.input("I").reshape({})));
  };
}
