// Tensor arrays: lists that a loop writes and reads by position.

#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;

static TensorArray readFilled(OpReader &op) {
  TensorArray array = op.inputArray("X");
  if (!array.table)
    op.reject("reads an array that nothing has written");
  return array;
}

/// Positions that a write skips hold empty items.
static void importWrite(OpReader &op) {
  Expr item = op.input("X"), position = op.input("I").toI64().reshape({});
  TensorArray array = op.overwrittenArray("Out"), added = TensorArray::of(item);
  if (!array.table)
    array = TensorArray::getEmpty(op, item.rank(), item.type());
  if ((array.table.size(1) - added.table.size(1)).getLiteral() != 0)
    op.refuse("items that differ in rank");
  Expr gap = added.table.like(0).expand(
      {max(position - array.size(), Expr(0)), added.table.size(1)});
  added.table = concat({gap, added.table}, 0);
  op.outputArray("Out", array.takeFront(position) + added +
                            array.dropFront(position + 1));
}

static void importJoin(OpReader &op) {
  TensorArray array = readFilled(op);
  bool stacks = op.getBool("use_stack", false);
  int64_t axis = op.getInt("axis", 0);
  Expr joined = array.joinItems(axis, stacks);
  op.sideOutput("OutIndex", [&] {
    return (stacks ? op.literal(1).expand(array.size())
                   : array.table.at(1, joined.axis(axis) + 1))
        .cast(op.getI32());
  });
  op.output("Out", joined);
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
    op.output("Out", readFilled(op).read(op.input("I").reshape({})));
  };
}
