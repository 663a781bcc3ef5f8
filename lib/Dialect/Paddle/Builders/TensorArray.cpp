#include "paddle-mlir/Dialect/Paddle/TensorArray.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr double toTheEnd = 0x1p62;

TensorArray TensorArray::of(ArrayRef<Expr> items) {
  Exprs data, rows;
  for (const Expr &item : items) {
    data.push_back(item.flatten());
    rows.push_back(
        Expr::list(item.getBuilder(), join({{item.count()}, item.sizes()})));
  }
  return {concat(data, 0), stack(rows, 0)};
}

TensorArray TensorArray::getEmpty(GraphBuilder &b, int64_t rank,
                                  Type elementType) {
  return {{b, b.full({0}, elementType, {})},
          {b, b.full({0, rank + 1}, b.getBuilder().getI64Type(), {})}};
}

/// How many elements the items before `position` have.
static Expr countBefore(const TensorArray &array, const Expr &position) {
  return array.table.slice(0, 0, position).at(1, 0).sum(0);
}

Expr TensorArray::read(const Expr &position) const {
  Expr row = table.gather(position), start = countBefore(*this, position);
  return data.slice(0, start, start + row.at(0, 0))
      .reshape(row.slice(0, 1, toTheEnd));
}

TensorArray TensorArray::takeFront(const Expr &end) const {
  return {data.slice(0, 0, countBefore(*this, end)), table.slice(0, 0, end)};
}

TensorArray TensorArray::dropFront(const Expr &start) const {
  return {data.slice(0, countBefore(*this, start), toTheEnd),
          table.slice(0, start, toTheEnd)};
}

TensorArray TensorArray::operator+(const TensorArray &more) const {
  if ((table.size(1) - more.table.size(1)).getLiteral() != 0)
    data.getBuilder().fail("the items of a list differ in rank");
  return {concat({data, more.data}, 0), concat({table, more.table}, 0)};
}

Expr TensorArray::joinItems(int64_t axis, bool stacks) const {
  GraphBuilder &b = data.getBuilder();
  Expr zero = Expr::number(b, 0), first = read(zero), length = size();
  axis = (stacks ? first.unsqueeze(0) : first).axis(axis);
  if (stacks || axis == 0) {
    Expr sizes = table.slice(1, stacks ? 1 : 2, toTheEnd);
    Expr checked = data.apply<CheckOp>(
        {equal(sizes, sizes.slice(0, 0, 1)).reduce<AllOp>({0, 1})},
        {{"message", StringRef("the items of a list differ in shape")}});
    return stacks ? checked.reshape(join({{length}, first.sizes()}))
                        .moveAxis(0, axis)
                  : checked.reshape(
                        join({{table.at(1, 1).sum(0)}, first.sizes(1)}));
  }
  // A loop appends in place only along the first axis.
  Expr one = Expr::number(b, 1).toI64();
  SmallVector<Value> joined = buildWhile(
      b, one < length, {one, first.moveAxis(axis, 0)}, [&](ValueRange values) {
        Expr position(b, values[0]);
        return SmallVector<Value>{
            position + 1 < length, position + 1,
            concat({{b, values[1]}, read(position).moveAxis(axis, 0)}, 0)};
      });
  return Expr(b, joined.back()).moveAxis(0, axis);
}
