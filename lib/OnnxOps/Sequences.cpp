#include "Sequences.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/TensorArray.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// No node of ONNX's has a space in its name.
constexpr StringLiteral toArray = "sequence to array",
                        fromArray = "array to sequence";
/// A longer sequence is handled by loops.
constexpr double maxListed = 1024;
/// How many ops in a row may make one sequence.
constexpr unsigned maxMakers = 2048;

namespace {
struct Sequence {
  static Sequence of(Node &n, Exprs items);
  static Sequence of(const TensorArray &array);

  /// Nothing unless the length is static and small.
  std::optional<Exprs> getItems() const;
  /// An empty sequence takes the rank and the element type of `item`.
  TensorArray getArray(Node &n, RankedTensorType item = {}) const;

  Expr length;
  /// Takes a position that is in range and not negative.
  std::function<Expr(const Expr &)> at;
  std::optional<TensorArray> array = {};
};
} // namespace

Sequence Sequence::of(Node &n, Exprs items) {
  Expr length = Expr::number(n.b, static_cast<double>(items.size()));
  return {length, [&b = n.b, items = std::move(items)](const Expr &position) {
            if (items.empty())
              return Expr(b, b.fail("its sequence is empty"));
            std::optional<double> known = position.getLiteral();
            return known ? items[static_cast<size_t>(*known)]
                         : TensorArray::of(items).read(position);
          }};
}

Sequence Sequence::of(const TensorArray &array) {
  return {array.size(),
          [array](const Expr &position) { return array.read(position); },
          array};
}

std::optional<Exprs> Sequence::getItems() const {
  double count = length.getLiteral().value_or(HUGE_VAL);
  if (count > maxListed || length.getBuilder().hasFailed())
    return std::nullopt;
  return llvm::map_to_vector<4>(llvm::seq(static_cast<int>(count)), [&](int i) {
    return at(Expr::number(length.getBuilder(), i));
  });
}

TensorArray Sequence::getArray(Node &n, RankedTensorType item) const {
  if (array)
    return *array;
  std::optional<Exprs> items = getItems();
  if (items && !items->empty())
    return TensorArray::of(*items);
  if (items && item)
    return TensorArray::getEmpty(n.b, item.getRank(), item.getElementType());
  // Only its type is used.
  Expr first = at(Expr::number(n.b, 0));
  if (n.b.hasFailed())
    return {first, first};
  TensorArray empty = TensorArray::getEmpty(n.b, first.rank(), first.type());
  Exprs parts = repeat(n, length, {empty.data, empty.table},
                       [&](const Expr &position, const Exprs &last) {
                         TensorArray more = TensorArray{last[0], last[1]} +
                                            TensorArray::of(at(position));
                         return Exprs{more.data, more.table};
                       });
  return {parts[0], parts[1]};
}

/// The node's input as a position from the front, which must lie below `limit`.
static Expr readPosition(Node &n, unsigned input, const Expr &length,
                         const Expr &limit) {
  Exprs given = n.getSizes(input);
  if (given.size() != 1)
    return n.fail("its position must be one number");
  Expr position = given.front();
  if (std::optional<double> known = position.getLiteral())
    position = *known < 0 ? position + length : position;
  else
    position = where(position < 0, position + length, position);
  if (position.getLiteral() && limit.getLiteral())
    return position.getLiteral() >= 0.0 &&
                   position.getLiteral() < limit.getLiteral()
               ? position
               : n.fail("its position is outside its sequence");
  position = position.toI64();
  return position.apply<CheckOp>(
      {(0 <= position) & (position < limit)},
      {{"message", StringRef("the position is outside the sequence")}});
}

static Sequence split(Node &n) {
  Expr x = n[0];
  int64_t axis = x.axis(n.getInt("axis"));
  if (!n.has(1))
    return {
        x.size(axis), [=, keeps = n.getInt("keepdims") != 0](const Expr &i) {
          Expr item = x.slice(axis, i, i + 1);
          return keeps ? item.reshape(
                             join({x.sizes(0, axis), {1}, x.sizes(axis + 1)}))
                       : item.squeeze(axis);
        }};
  if (n[1].rank() == 0) {
    Exprs given = n.getSizes(1);
    Expr step = given.empty() || given.front().getLiteral().value_or(1) < 1
                    ? n.fail("its split must be positive")
                    : given.front();
    return {floorDivide(x.size(axis) + step - 1, step), [=](const Expr &i) {
              return x.slice(axis, i * step, (i + 1) * step);
            }};
  }
  if (!ShapeAnalysis::hasElements(n[1])) {
    Expr sizes = n[1].toI64(), ends = sizes.apply<CumSumOp>();
    x = x.reshape(join({x.sizes(0, axis), {sizes.sum(0)}, x.sizes(axis + 1)}));
    return {sizes.size(0), [=](const Expr &i) {
              return x.slice(axis, ends.gather(i) - sizes.gather(i),
                             ends.gather(i));
            }};
  }
  return Sequence::of(n, buildSplit(n, x, axis, n.getSizes(1)));
}

static Sequence follow(Node &reader, Value value);

static Sequence insert(Node &n) {
  Sequence old = follow(n, n.op->getOperand(0));
  Expr position =
      n.has(2) ? readPosition(n, 2, old.length, old.length + 1) : old.length;
  if (std::optional<Exprs> items =
          position.getLiteral() ? old.getItems() : std::nullopt) {
    items->insert(items->begin() + n.getStatic(position, "position"), n[1]);
    return Sequence::of(n, *items);
  }
  TensorArray array = old.getArray(
                  n, cast<RankedTensorType>(n.op->getOperand(1).getType())),
              added = TensorArray::of(n[1]);
  return Sequence::of(n.has(2) ? array.takeFront(position) + added +
                                     array.dropFront(position)
                               : array + added);
}

static Sequence erase(Node &n) {
  Sequence old = follow(n, n.op->getOperand(0));
  if (old.length.getLiteral() == 0.0)
    n.fail("its sequence is empty");
  Expr position =
      n.has(1) ? readPosition(n, 1, old.length, old.length) : old.length - 1;
  if (std::optional<Exprs> items =
          position.getLiteral() ? old.getItems() : std::nullopt) {
    items->erase(items->begin() + n.getStatic(position, "position"));
    return Sequence::of(n, *items);
  }
  TensorArray array = old.getArray(n);
  return Sequence::of(array.takeFront(position) +
                      array.dropFront(position + 1));
}

/// The builder adopts the new ops, so that they go if the conversion is undone.
static SmallVector<Value> inlineInPlace(const Node &n, Region &graph,
                                        ValueRange inputs) {
  OpBuilder &builder = n.b.getBuilder();
  Block *block = builder.getInsertionBlock();
  Block::iterator end = builder.getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  SmallVector<Value> outputs = n.inlineGraph(graph, inputs);
  for (Operation &op : llvm::make_range(
           before ? std::next(before->getIterator()) : block->begin(), end))
    (void)n.b.adopt(&op);
  return outputs;
}

static Sequence map(Node &n, unsigned result) {
  Region *body = getGraph(n.op, "body");
  SmallVector<Sequence, 2> sources;
  for (Value operand : n.op->getOperands())
    sources.push_back(
        isa<RankedTensorType>(operand.getType())
            ? Sequence{{}, [x = Expr(n.b, operand)](const Expr &) { return x; }}
            : follow(n, operand));
  // Each reader has a copy of the body, which must thus draw no numbers.
  if (!body || !sources.front().length ||
      body->front().back().getNumOperands() != n.op->getNumResults() ||
      llvm::any_of(body->front(), [](Operation &op) {
        return !isa<onnx::NodeOp>(op) && !isMemoryEffectFree(&op);
      }))
    return {n.fail("its SequenceMap has no conversion"),
            [&b = n.b](const Expr &) { return Expr(b, {}); }};
  for (const Sequence &source : llvm::drop_begin(sources))
    if (Expr &length = sources.front().length;
        source.length && (source.length - length).getLiteral() != 0.0)
      length = length.toI64().apply<CheckOp>(
          {equal(length.toI64(), source.length)},
          {{"message", StringRef("the sequences differ in length")}});
  return {sources.front().length, [=](const Expr &position) {
            auto inputs = llvm::map_to_vector(
                sources, [&](const Sequence &source) -> Value {
                  return source.at(position);
                });
            return Expr(n.b, inlineInPlace(n, *body, inputs)[result]);
          }};
}

static Sequence follow(Node &reader, Value value) {
  Operation *op = value.getDefiningOp();
  Node n(op, reader.b, reader.opset, reader.inlineGraph);
  StringRef name = onnx::getOpType(op);
  if (name == fromArray)
    return Sequence::of(TensorArray{n[0], n[1]});
  if (name == "SplitToSequence")
    return split(n);
  if (name == "SequenceInsert")
    return insert(n);
  if (name == "SequenceErase")
    return erase(n);
  if (name == "SequenceMap")
    return map(n, cast<OpResult>(value).getResultNumber());
  return Sequence::of(n, n.getInputs());
}

static bool isNamed(Operation *op, ArrayRef<StringRef> names) {
  return op && llvm::is_contained(names, onnx::getOpType(op));
}

bool from_onnx::makesSequence(Operation *op) {
  return isNamed(op, {"SequenceEmpty", "SequenceConstruct", "SplitToSequence",
                      "SequenceInsert", "SequenceErase", "SequenceMap",
                      "Optional", fromArray});
}

/// Whether the op's operand at this position is a sequence.
static bool takesSequence(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (operand.getOperandNumber() == 0)
    return !isNamed(op, {"SequenceConstruct", "SplitToSequence", fromArray});
  return isNamed(op, {"SequenceMap"}) && isa<NoneType>(operand.get().getType());
}

static bool hasKnownOperands(Operation *reader) {
  SmallVector<Operation *> pending = {reader};
  for (unsigned count = 0; !pending.empty(); ++count) {
    Operation *op = pending.pop_back_val();
    // A node with an attribute that its op lacks may lack operands too.
    if (count > maxMakers ||
        (isa<onnx::NodeOp>(op) &&
         (op->getNumOperands() == 0 ||
          !isNamed(op, {"SequenceMap", toArray, fromArray}))))
      return false;
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      Operation *source = value.getDefiningOp();
      bool isLast = operand.getOperandNumber() + 1 == op->getNumOperands();
      if (takesSequence(operand) && makesSequence(source) &&
          !isNamed(source, {"Optional"}))
        pending.push_back(source);
      else if (takesSequence(operand) ||
               !(isa<RankedTensorType>(value.getType()) ||
                 (isLast && operand.getOperandNumber() > 0 &&
                  !onnx::isGiven(value))))
        return false;
    }
  }
  return true;
}

bool from_onnx::isKnownSequence(Value value) {
  Operation *op = value.getDefiningOp();
  return makesSequence(op) && !isNamed(op, {"Optional"}) &&
         hasKnownOperands(op);
}

bool from_onnx::readsKnownSequence(Operation *op) {
  if (isNamed(op, {"OptionalHasElement"}))
    return op->getNumOperands() == 1 &&
           makesSequence(op->getOperand(0).getDefiningOp());
  return isNamed(op, {"SequenceAt", "SequenceLength", "ConcatFromSequence",
                      toArray}) &&
         hasKnownOperands(op);
}

/// The tensor or sequence in an optional, or null.
static Value getElement(Operation *optional) {
  return optional->getNumOperands() == 1 &&
                 onnx::isGiven(optional->getOperand(0))
             ? optional->getOperand(0)
             : nullptr;
}

bool from_onnx::forwardWrapped(Operation *op) {
  if (!isNamed(op, {"Identity", "OptionalGetElement"}) ||
      op->getNumOperands() != 1 || op->getNumResults() != 1)
    return false;
  Value value = op->getOperand(0);
  Operation *source = value.getDefiningOp();
  if (!makesSequence(source))
    return false;
  if (isNamed(op, {"OptionalGetElement"}) && isNamed(source, {"Optional"}))
    value = getElement(source);
  if (value)
    op->getResult(0).replaceAllUsesWith(value);
  return value != nullptr;
}

Expr from_onnx::readAnyItem(Node &n, Value value) {
  Sequence sequence = follow(n, value);
  return sequence.length.getLiteral() == 0.0 || n.b.hasFailed()
             ? Expr()
             : sequence.at(Expr::number(n.b, 0));
}

Exprs from_onnx::convertSequenceReader(Node &n) {
  StringRef name = onnx::getOpType(n.op);
  if (name == "OptionalHasElement") {
    Operation *source = n.op->getOperand(0).getDefiningOp();
    return {n.full(!isNamed(source, {"Optional"}) || getElement(source),
                   n.b.getBuilder().getI1Type())};
  }
  Sequence sequence = follow(n, n.op->getOperand(0));
  if (n.b.hasFailed())
    return {};
  // A file is better off with the sequence than with a table of its items.
  n.isExpansion = !sequence.length.getLiteral() || sequence.array;
  if (name == "SequenceLength")
    return {sequence.length.toI64()};
  if (name == "SequenceAt") {
    Expr position = readPosition(n, 1, sequence.length, sequence.length);
    n.isExpansion |= !position.getLiteral();
    return {sequence.at(position)};
  }
  if (name == toArray) {
    TensorArray array = sequence.getArray(
        n, cast<RankedTensorType>(
               cast<TypeAttr>(onnx::getNodeAttr(n.op, "item")).getValue()));
    return {array.data, array.table};
  }
  int64_t axis = n.getInt("axis");
  bool stacks = n.getInt("new_axis") != 0;
  std::optional<Exprs> items = sequence.getItems();
  if (!items)
    return {sequence.getArray(n).joinItems(axis, stacks)};
  if (items->empty())
    return {n.fail("its sequence is empty")};
  return {stacks ? stack(*items, axis) : concat(*items, axis)};
}

Operation *from_onnx::createToArray(OpBuilder &builder, Location loc,
                                    Value sequence, RankedTensorType item) {
  return onnx::NodeOp::create(
      builder, loc, SmallVector<Type>(2, builder.getNoneType()), sequence,
      builder.getStringAttr(toArray), nullptr,
      builder.getDictionaryAttr({{"item", TypeAttr::get(item)}}), nullptr, 0);
}

Value from_onnx::createFromArray(OpBuilder &builder, Location loc, Value data,
                                 Value table) {
  return onnx::NodeOp::create(builder, loc, builder.getNoneType(),
                              {data, table}, builder.getStringAttr(fromArray),
                              nullptr, nullptr, nullptr, 0)
      .getResult(0);
}
