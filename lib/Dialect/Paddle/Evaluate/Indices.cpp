// Searches, sorts, scans, gathers, scatters and pads on the host.

#include "Evaluate.h"

using namespace mlir;
using namespace mlir::paddle;

using Result = std::optional<HostTensor>;

/// The order of sorts and searches, in which NaN is the largest.
static bool isLess(const HostTensor &x, int64_t i, int64_t j) {
  Number a = x[i], b = x[j];
  Type type = x.getType().getElementType();
  if (isa<FloatType>(type))
    return !std::isnan(a.real) && (a.real < b.real || std::isnan(b.real));
  return type.isUnsignedInteger() ? static_cast<uint64_t>(a.integer) <
                                        static_cast<uint64_t>(b.integer)
                                  : a.integer < b.integer;
}

/// Visits the offsets of each line along `axis`.
static void forEachLine(const HostTensor &x, int64_t axis,
                        function_ref<void(ArrayRef<int64_t>)> visit) {
  Position starts(getSizes(x));
  SmallVector<int64_t> line(std::exchange(starts[axis], 1));
  forEachPosition(starts, [&](Position at) {
    for (int64_t &offset : line) {
      offset = locate(x, at);
      ++at[axis];
    }
    visit(line);
  });
}

template <typename OpType>
static Result findExtreme(OpType op, const HostTensor &x) {
  HostTensor result = allocateResult(op);
  int64_t next = 0;
  forEachLine(x, resolveAxis(op.getX(), op.getAxis()), [&](auto line) {
    int64_t best = 0;
    for (int64_t i = 1; i < std::ssize(line) && !std::isnan(x[line[best]].real);
         ++i) {
      int64_t held = line[best], offered = line[i];
      if (isa<ArgMinOp>(op))
        std::swap(held, offered);
      if (std::isnan(x[line[i]].real) ||
          (op.getSelectLastIndex() ? !isLess(x, offered, held)
                                   : isLess(x, held, offered)))
        best = i;
    }
    result.set(next++, {.integer = best});
  });
  return result;
}

static Result sortLines(ArgSortOp op, const HostTensor &x) {
  HostTensor result = allocateResult(op);
  forEachLine(x, resolveAxis(op.getX(), op.getAxis()), [&](auto line) {
    auto order = llvm::to_vector(llvm::seq<int64_t>(std::ssize(line)));
    llvm::sort(order, [&](int64_t i, int64_t j) {
      bool rises = isLess(x, line[i], line[j]),
           falls = isLess(x, line[j], line[i]);
      return rises == falls ? i < j : falls == op.getDescending();
    });
    for (auto [offset, index] : llvm::zip_equal(line, order))
      result.set(offset, {.integer = index});
  });
  return result;
}

static Result sumLines(CumSumOp op, const HostTensor &x) {
  HostTensor result = allocateResult(op);
  forEachLine(x, resolveAxis(op.getX(), op.getAxis()), [&](auto line) {
    Number sum;
    for (int64_t offset : llvm::reverse_conditionally(line, op.getReverse())) {
      Number next = {sum.real + x[offset].real};
      (void)llvm::AddOverflow(sum.integer, x[offset].integer, next.integer);
      result.set(offset, op.getExclusive() ? sum : next);
      sum = next;
    }
  });
  return result;
}

static Result listNonZero(NonZeroOp op, const HostTensor &x) {
  HostTensor result = allocateResult(op);
  int64_t next = 0;
  forEachPosition(getSizes(x), [&](const Position &at) {
    if (x[locate(x, at)].integer != 0 && next < result.size())
      for (int64_t index : at)
        result.set(next++, {.integer = index});
  });
  return result;
}

static Result pad(PadOp op, const HostTensor &x) {
  HostTensor result = allocateResult(op);
  Number fill = Number::get(op.getValue(), x.getType().getElementType());
  SmallVector<int64_t> amounts = op.getPaddings();
  int64_t next = 0;
  forEachPosition(getSizes(result), [&](Position at) {
    bool isInside = true;
    for (size_t axis = 0; axis < at.size(); ++axis) {
      at[axis] -= amounts[2 * axis];
      isInside &= at[axis] >= 0 && at[axis] < getSizes(x)[axis];
    }
    if (isInside)
      result.copy(next++, x, locate(x, at));
    else
      result.set(next++, fill);
  });
  return result;
}

/// The offset in `x` that position `at` of the picked tensor stands for, or
/// nothing if an index is out of range.
static std::optional<int64_t> follow(Operation *op, const HostTensor &x,
                                     const HostTensor &index,
                                     ArrayRef<int64_t> at) {
  size_t indexRank = getSizes(index).size();
  Position place;
  if (isa<GatherNdOp, ScatterNdOp>(op)) {
    Position entry(at.take_front(indexRank - 1));
    for (entry.push_back(0); entry.back() < getSizes(index).back();
         ++entry.back())
      place.push_back(index[locate(index, entry)].integer);
    llvm::append_range(place, at.drop_front(indexRank - 1));
  } else {
    int64_t axis =
        resolveAxis(op->getOperand(0),
                    cast<IntegerAttr>(getEffectiveAttr(op, "axis")).getInt());
    bool picksSlices = isa<GatherOp>(op);
    place.assign(at.take_front(axis));
    place.push_back(
        index[locate(index, picksSlices ? at.slice(axis, indexRank) : at)]
            .integer);
    llvm::append_range(place,
                       at.drop_front(axis + (picksSlices ? indexRank : 1)));
  }
  for (auto [position, size] : llvm::zip_equal(place, getSizes(x))) {
    if (position < -size || position >= size)
      return std::nullopt;
    position = llvm::mod(position, size);
  }
  return locate(x, place);
}

static Result gather(Operation *op, const HostTensor &x,
                     const HostTensor &index) {
  HostTensor result = allocateResult(op);
  int64_t next = 0;
  forEachPosition(getSizes(result), [&](const Position &at) {
    if (std::optional<int64_t> offset = follow(op, x, index, at))
      result.copy(next++, x, *offset);
  });
  return next == result.size() ? Result(result) : std::nullopt;
}

static Result scatter(Operation *op, StringRef reduce,
                      ArrayRef<HostTensor> operands) {
  const HostTensor &x = operands[0], &updates = operands[2];
  HostTensor result = allocateResult(op);
  for (int64_t i = 0; i < x.size(); ++i)
    result.copy(i, x, i);
  Type type = x.getType().getElementType();
  Type wide = type.isF16() || type.isBF16()
                  ? Float32Type::get(type.getContext())
                  : type;
  FormulaEvaluator combine(combineScattered(reduce, Formula::input(0, wide),
                                            Formula::input(1, wide)));
  int64_t next = 0;
  forEachPosition(getSizes(updates), [&](const Position &at) {
    if (std::optional<int64_t> offset = follow(op, x, operands[1], at))
      result.set(
          *offset,
          combine({result[*offset], updates[next++]}).value_or(Number()));
  });
  return next == updates.size() ? Result(result) : std::nullopt;
}

Result paddle::evaluateIndexOp(Operation *op, ArrayRef<HostTensor> operands) {
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<ArgMaxOp, ArgMinOp>(
          [&](auto search) { return findExtreme(search, operands[0]); })
      .Case([&](ArgSortOp sort) { return sortLines(sort, operands[0]); })
      .Case([&](CumSumOp scan) { return sumLines(scan, operands[0]); })
      .Case([&](NonZeroOp list) { return listNonZero(list, operands[0]); })
      .Case([&](PadOp surround) { return pad(surround, operands[0]); })
      .Case<GatherOp, GatherNdOp, TakeAlongAxisOp>(
          [&](auto) { return gather(op, operands[0], operands[1]); })
      .Case<PutAlongAxisOp, ScatterNdOp>(
          [&](auto put) { return scatter(op, put.getReduce(), operands); })
      .Default(std::nullopt);
}
