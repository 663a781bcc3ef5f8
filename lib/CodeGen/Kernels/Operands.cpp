#include "Operands.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

static bool isIntegerProduct(Operation *op) {
  return isa<MatmulIntegerOp, Conv2dIntegerOp>(op);
}

/// The axis of the weights that becomes the result's columns or channels.
static int64_t getColumnAxis(Operation *op) {
  auto matmul = dyn_cast<MatmulIntegerOp>(op);
  return matmul && !matmul.getTransposeY() ? 1 : 0;
}

std::optional<SmallVector<int64_t>> paddle::findColumnZeros(Operation *op) {
  std::optional<HostTensor> weights = HostTensor::get(op->getOperand(1)),
                            zero = HostTensor::get(op->getOperand(3));
  if (!weights || !zero || weights->size() == 0 ||
      (isa<MatmulIntegerOp>(op) && weights->getType().getRank() != 2))
    return std::nullopt;
  Layout layout =
      (zero->isSplat() ? Layout()
                       : Layout::dense(Shape(zero->getType().getShape())))
          .broadcastTo(Shape(weights->getType().getShape()));
  int64_t axis = getColumnAxis(op);
  for (int64_t i = 0; i < layout.getRank(); ++i)
    if (i != axis && layout.sizes[i] != 1 && layout.strides[i] != 0)
      return std::nullopt;
  SmallVector<int64_t> zeros;
  layout.pick({axis}).forEachOffset(
      [&](int64_t offset) { zeros.push_back((*zero)[offset].integer); });
  return zeros;
}

/// Calls `visit(index, column, number)` for each of the weights of `op`.
template <typename Visit>
static void forEachWeight(Operation *op, const HostTensor &weights,
                          Visit visit) {
  int64_t columns = weights.getType().getDimSize(getColumnAxis(op)),
          depth = weights.size() / columns, step = weights.isSplat() ? 0 : 1;
  int mask = weights.getType().getElementType().isUnsignedInteger() ? 0xff : -1;
  const auto *bytes = reinterpret_cast<const int8_t *>(weights.getAddress(0));
  bool isColumnInner = getColumnAxis(op) == 1;
  for (int64_t i = 0, index = 0; i < (isColumnInner ? depth : columns); ++i)
    for (int64_t j = 0; j < (isColumnInner ? columns : depth); ++j, ++index)
      visit(index, isColumnInner ? j : i, bytes[index * step] & mask);
}

static bool fitsBytesWhenCentered(Operation *op, ArrayRef<int64_t> zeros) {
  HostTensor weights = *HostTensor::get(op->getOperand(1));
  int64_t middle =
      weights.getType().getElementType().isUnsignedInteger() ? 128 : 0;
  bool fits = true;
  if (!llvm::all_of(zeros, [&](int64_t zero) { return zero == middle; }))
    forEachWeight(op, weights, [&](int64_t, int64_t column, int number) {
      fits &= llvm::isInt<8>(number - zeros[column]);
    });
  return fits;
}

/// The sums of a row could not be shared among the groups of a convolution.
static bool packsBytes(Operation *op) {
  std::optional<SmallVector<int64_t>> zeros = findColumnZeros(op);
  return zeros && (isa<MatmulIntegerOp>(op) || getGroups(op) == 1 ||
                   fitsBytesWhenCentered(op, *zeros));
}

Dot paddle::chooseDot(Operation *anchor, const Target &target) {
  if (!isIntegerProduct(anchor)) {
    bool areHalves = llvm::all_of(llvm::seq(2), [&](unsigned operand) {
      return getElementTypeOrSelf(getStored(anchor, operand)).isBF16();
    });
    return {areHalves && target.multipliesBF16() ? Dot::Halves : Dot::Floats};
  }
  Dot dot = packsBytes(anchor) ? Dot::forBytes(target) : Dot{Dot::Integers};
  // A zero point that varies along the depth is subtracted beforehand.
  ArrayRef<int64_t> zeros =
      cast<ShapedType>(anchor->getOperand(2).getType()).getShape();
  return zeros.empty() || zeros.back() == 1 ? dot : Dot{Dot::Integers};
}

Operands::Operands(EntryFunction &entry, Operation *op, TensorRef given)
    : dot(chooseDot(op, entry.target)), entry(entry), op(op),
      input(std::move(given)), weights(lookupWeights(entry, op)),
      inputType(dot.getLhsType(entry.target, entry.getContext())) {
  if (dot.kind != Dot::Bytes)
    return;
  // Between signed and unsigned bytes, numbers and zero point move alike.
  TensorRef zero = entry.lookup(op->getOperand(2));
  std::optional<HostTensor> constant = HostTensor::get(op->getOperand(2));
  if (constant && constant->isSplat()) {
    HostTensor moved(RankedTensorType::get({}, inputType));
    moved.set(0, *FormulaEvaluator(convertInput(
                     Formula::input(0, input.elementType), 0))((*constant)[0]));
    if (moved[0].integer != 0)
      padding = entry.addConstant(moved);
  } else if (zero.elementType == inputType) {
    padding = zero;
  } else {
    padding = entry.allocate(inputType, zero.layout.sizes);
    emitMap(entry, {convertInput(Formula::input(1, zero.elementType), 0),
                    {*padding, zero}});
  }
}

Formula Operands::convertInput(const Formula &x, const Formula &zero) const {
  if (!dot.isInteger() || x->type == inputType)
    return convert(x, inputType);
  if (dot.kind != Dot::Bytes)
    return convert(x, inputType) - convert(zero, inputType);
  return convert(x, inputType) ^ (inputType.isUnsignedInteger() ? 128 : -128);
}

TensorRef Operands::arrangeInput(function_ref<Layout(const Layout &)> view,
                                 Shape paddings) {
  TensorRef source = input.with(view(input.layout));
  Shape sizes = source.layout.sizes;
  int64_t step = dot.getStep(), last = source.layout.getRank() - 1;
  paddings.resize(2 * sizes.size());
  paddings.back() = Dim::ceilDiv(sizes.back(), step) * step - sizes.back();
  bool isPadded =
      !llvm::all_of(paddings, [](Dim amount) { return amount == 0; });
  if (!isPadded && source.elementType == inputType &&
      (step == 1 || source.layout.isContiguous(last)))
    return source;

  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = sizes[axis] + paddings[2 * axis] + paddings[2 * axis + 1];
  TensorRef arranged = entry.allocate(inputType, sizes,
                                      step == 1 ? source.layout.getOrder()
                                                : SmallVector<int64_t>());
  if (isPadded) {
    Epilogue fill = {Formula::literal({}, inputType), {arranged}};
    if (padding && padding->layout.getRank() == 0)
      fill.formula = fill.read(*padding, sizes);
    emitMap(entry, fill);
  }
  Layout interior = arranged.layout;
  for (int64_t axis = 0; axis <= last; ++axis)
    interior =
        interior.slice(axis, paddings[2 * axis], source.layout.sizes[axis]);
  Epilogue copy = {0, {arranged.with(interior), source}};
  Formula zero = 0;
  if (dot.isInteger() && dot.kind != Dot::Bytes) {
    TensorRef zeros = entry.lookup(op->getOperand(2));
    zero = copy.read(
        zeros.with(view(zeros.layout.broadcastTo(input.layout.sizes))),
        interior.sizes);
  }
  copy.formula = convertInput(Formula::input(1, source.elementType), zero);
  emitMap(entry, copy);
  return arranged;
}

TensorRef Operands::centerWeightsAtRunTime() {
  Type i16 = IntegerType::get(entry.getContext(), 16);
  Shape sizes = weights.layout.sizes;
  Epilogue epilogue = {0,
                       {entry.allocate(i16, sizes, weights.layout.getOrder())}};
  Formula numbers = epilogue.read(weights, sizes),
          zero = epilogue.read(entry.lookup(op->getOperand(3)), sizes);
  epilogue.formula = convert(numbers, i16) - convert(zero, i16);
  emitMap(entry, epilogue);
  return epilogue.output();
}

void Operands::run(
    Epilogue epilogue,
    function_ref<void(const TensorRef &, const Epilogue &)> emit) {
  if (!dot.isInteger())
    return emit(weights, epilogue);
  if (!packsBytes(op))
    return emit(centerWeightsAtRunTime(), epilogue);

  // Each column is moved by its zero point if it then fits, and else as a whole
  // into the signed bytes, which leaves a rest of its zero point.
  Builder builder(entry.getContext());
  Type i8 = builder.getI8Type(), i32 = builder.getI32Type();
  HostTensor given = *HostTensor::get(op->getOperand(1));
  SmallVector<int64_t> zeros = *findColumnZeros(op), shifts = zeros,
                       sums(zeros.size());
  if (!fitsBytesWhenCentered(op, zeros))
    shifts.assign(zeros.size(), weights.elementType == i8 ? 0 : 128);
  if (llvm::any_of(shifts, [](int64_t shift) { return shift != 0; }) ||
      weights.elementType != i8) {
    auto bytes = std::make_shared<std::vector<char>>(given.size());
    forEachWeight(
        op, given,
        [&, to = bytes->data()](int64_t index, int64_t column, int number) {
          to[index] = static_cast<char>(number - shifts[column]);
        });
    weights = entry.addConstant({given.getType().clone(i8), *bytes, bytes});
  }

  Shape shape = epilogue.output().layout.sizes;
  int64_t columnAxis = isa<Conv2dIntegerOp>(op) ? 1 : std::ssize(shape) - 1;
  auto readColumns = [&](function_ref<int64_t(size_t)> get) {
    SmallVector<int64_t> sizes(shape.size(), 1);
    sizes[columnAxis] = std::ssize(zeros);
    HostTensor values(RankedTensorType::get(sizes, i32));
    for (int64_t i = 0; i < values.size(); ++i)
      values.set(i, {.integer = static_cast<int32_t>(get(i))});
    return epilogue.read(entry.addConstant(values), shape);
  };
  Formula total = Formula::input(0, i32);
  if (padding) {
    forEachWeight(op, given, [&](int64_t, int64_t column, int number) {
      sums[column] += number - zeros[column];
    });
    bool isKnown = padding->isConstant() && padding->layout.getRank() == 0;
    int64_t factor = isKnown ? (*padding->buffer->constant)[0].integer : 1;
    Formula term = readColumns([&](size_t i) { return sums[i] * factor; });
    total =
        total -
        (isKnown ? term : term * convert(epilogue.read(*padding, shape), i32));
  }
  if (shifts != zeros) {
    SmallVector<int64_t> sizes(given.getType().getShape());
    sizes[getColumnAxis(op)] = 1;
    HostTensor ones(RankedTensorType::get(sizes, i8), /*splat=*/true);
    ones.set(0, {.integer = 1});
    Shape rows = shape;
    rows[columnAxis] = 1;
    TensorRef rowSums = entry.allocate(i32, rows);
    emit(entry.addConstant(ones), Epilogue::store(rowSums));
    Formula rests = readColumns([&](size_t i) { return zeros[i] - shifts[i]; });
    total = total - rests * epilogue.read(rowSums, shape);
  }
  epilogue.correction = total;
  emit(weights, epilogue);
}
