#include "Generator.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t maxElements = 1 << 14;

Generator::Generator(const LoadedPattern &pattern, const Hints &hints,
                     Choices &choices, TypedGraph &graph)
    : pattern(pattern), hints(hints), choices(choices), graph(graph),
      builder(graph.getContext()),
      b(builder, graph.getShapes(), builder.getUnknownLoc()) {
  module = ModuleOp::create(b.getLoc());
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, b.getLoc(), "main",
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  pass.pattern = &pattern;
  pass.root = function;
}

unsigned Generator::pick(StringRef about, unsigned count, uint64_t index,
                         Choices::Role role) {
  uint64_t place = (isSymmetric ? 0 : (site << 24) + (round << 12)) + index;
  return choices.pick(Random(llvm::xxh3_64bits(about) + place).next() >> 1,
                      count, role);
}

unsigned Generator::pick(StringRef about, unsigned count, uint64_t index) {
  return pick(
      about, count, index,
      llvm::StringSwitch<Choices::Role>(about)
          .Cases({"type", "rank", "symmetric", "alternative", "op", "splat"},
                 Choices::Major)
          .Cases({"common size", "strides", "rest", "other channels",
                  "other width"},
                 Choices::Size)
          .StartsWith("dynamic", Choices::Dynamic)
          .Default(Choices::Plain));
}

int64_t Generator::pickSize(StringRef about, uint64_t index) {
  constexpr uint64_t exception = 1 << 11;
  if (commonSize > 0 && pick(about, 4, exception + index, Choices::Size) < 3)
    return commonSize;
  Sizes pool = {2, 3, 1, 4, 1, 6, 4, 5};
  for (int64_t literal : hints.sizes)
    pool.append({literal, literal + 1});
  return pool[pick(about, pool.size(), index, Choices::Size)];
}

double Generator::pickNumber(StringRef about, double usual) {
  SmallVector<double> pool = {usual, usual, 0.5, 2,    -1,   3,  1,  0,
                              -0.75, 0.1,   6,   1e-3, -2.5, 30, -30};
  for (double literal : hints.numbers)
    pool.append({literal, literal * 1.25});
  return pool[pick(about, pool.size())];
}

Type Generator::pickType(StringRef about, Type usual) {
  Builder &of = builder;
  SmallVector<Type> pool = {usual,           of.getF32Type(), of.getI32Type(),
                            of.getF16Type(), of.getI64Type(), of.getF64Type(),
                            of.getI1Type()};
  // Models store bytes, but widen them before they compute.
  if (about != "type")
    pool.append({of.getIntegerType(8, /*isSigned=*/false), of.getI8Type()});
  pool.append(hints.types);
  return pool[pick(about, pool.size())];
}

Sizes Generator::pickBroadcast(const Sizes &shape, uint64_t index) {
  Sizes other = shape;
  size_t rank = shape.size();
  switch (pick("broadcast", 10, index)) {
  case 1: // One value for each channel.
  case 2:
    for (size_t axis = 0; axis < rank; ++axis)
      other[axis] = axis == 1 ? shape[1] : 1;
    if (rank > 1 && pick("batch", 2, index) == 0)
      other.erase(other.begin());
    return other;
  case 3:
    return Sizes(ArrayRef(shape).take_back());
  case 4:
    return {};
  case 5:
  case 6:
    if (rank > 0)
      other[rank - 1 - pick("one", rank, index)] = 1;
    return other;
  case 7:
    return Sizes(ArrayRef(shape).take_back(pick("suffix", rank + 1, index)));
  case 8: // It enlarges the result.
    llvm::replace(other, 1, 3);
    if (other == shape)
      other.insert(other.begin(), pickSize("leading", index));
    return other;
  case 9:
    return Sizes(pick("ones", rank + 2, index), 1);
  default:
    return other;
  }
}

Wish Generator::buildLeader(const Wish &wish,
                            function_ref<Wish(const Wish &)> build) {
  // Counted from the end, from 1.
  size_t axis = pick("narrow", 4) == 3 && !wish.shape.empty()
                    ? 1 + pick("narrow axis", wish.shape.size())
                    : 0;
  if (axis == 0)
    return build(wish);
  Wish narrow = wish;
  int64_t size = std::exchange(narrow.shape.rbegin()[axis - 1], 1);
  Wish got = build(narrow);
  if (got.shape.size() >= axis && got.shape.rbegin()[axis - 1] == 1) {
    got.shape.rbegin()[axis - 1] = size;
    got.isExact = true;
  }
  return got;
}

/// Inline, since a context keeps its resources for good, and takes the longer
/// to name a new one the more it has.
Value Generator::buildTensor(const HostTensor &tensor) {
  RankedTensorType type = tensor.getType();
  ArrayRef<char> bytes = tensor.getBytes();
  return b.constant(
      type.getElementType().isInteger(1)
          ? DenseElementsAttr::get(type, llvm::to_vector_of<bool>(bytes))
          : DenseElementsAttr::getFromRawBuffer(type, bytes));
}

Value Generator::buildNumber(double number, const Wish &wish) {
  Sizes shape = wish.shape;
  unsigned form = wish.elements || wish.isExact ? 3 : pick("form", 4);
  if (form < 2)
    shape.clear();
  else if (form == 2)
    shape.assign(std::min<size_t>(shape.size(), 1), 1);
  return b.full(shape, wish.type, Number::get(number, wish.type));
}

Value Generator::buildConstant(const Hint &hint, const Wish &wish) {
  enum Kind : uint8_t { Plain, Positive, Splat, Whole, Mask, Infinite, Count };
  // A splat takes many values, and so comes up twice.
  unsigned kind = hint.isSplat ? Splat : pick("weights", Count + 1);
  if (kind == Splat || kind == Count) {
    double number = pickNumber("splat", 2);
    return b.full(
        wish.shape, wish.type,
        Number::get(wish.isPositive ? std::abs(number) + (number == 0) : number,
                    wish.type));
  }
  Random random((site << 16) + (round << 8) + pick("seed", 4));
  HostTensor tensor(RankedTensorType::get(wish.shape, wish.type));
  bool isReal = holdsFloats(tensor);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    // Eighths are exact in every type, and easy to read.
    double value = static_cast<double>(1 + random.below(isReal ? 20 : 5)) /
                   (isReal ? 8 : 1);
    if (kind != Positive && !wish.isPositive && random.below(2) == 0)
      value = -value;
    if ((kind == Whole && !wish.isPositive) || wish.type.isInteger(1))
      value = static_cast<double>(random.below(3)) - 1;
    if (!isReal && kind == Plain && !wish.isPositive)
      value = static_cast<double>(random.below(2));
    // Quantized weights fill the range of a byte.
    if (kind == Mask && wish.type.isInteger(8))
      value = static_cast<double>(random.below(256)) -
              (wish.type.isUnsignedInteger() ? 0 : 128);
    if (kind == Mask && i == 0 && wish.type.isF32() && !wish.isPositive)
      value = -1e4;
    if (kind == Infinite && i == 0 && isReal) {
      value = wish.isPositive ? HUGE_VAL : -HUGE_VAL;
      hasNonFiniteWeights = true;
    }
    tensor.set(i, Number::get(value, wish.type));
  }
  return buildTensor(tensor);
}

static void applyShapeHint(const Hint &hint, Sizes &shape) {
  if (!hint.shape)
    return;
  size_t rank = hint.shape->size();
  shape = Sizes(ArrayRef(shape).take_back(rank));
  shape.insert(shape.begin(), rank - shape.size(), 2);
  for (auto [size, fixed] : llvm::zip_equal(shape, *hint.shape))
    size = fixed < 0 ? size : fixed;
}

Value Generator::buildLeaf(const Hint &hint, Wish wish) {
  if (!hint.elements.empty()) {
    Attribute listed =
        hint.elements[std::max<uint64_t>(round, 1) - 1 < hint.elements.size()
                          ? std::max<uint64_t>(round, 1) - 1
                          : 0];
    auto list = dyn_cast<ArrayAttr>(listed);
    ArrayRef<Attribute> items = list ? list.getValue() : ArrayRef(listed);
    if (llvm::product_of(wish.shape) != std::ssize(items))
      wish.shape = hint.shape.value_or(Sizes{std::ssize(items)});
    if (llvm::product_of(wish.shape) != std::ssize(items))
      return {};
    HostTensor tensor(RankedTensorType::get(wish.shape, wish.type));
    for (auto [i, item] : llvm::enumerate(items))
      tensor.set(static_cast<int64_t>(i),
                 Number::get(getNumber(item).value_or(0), wish.type));
    return b.constant(tensor);
  }
  if (wish.elements) {
    HostTensor tensor(RankedTensorType::get(wish.shape, wish.type));
    for (auto [i, item] : llvm::enumerate(*wish.elements))
      tensor.set(static_cast<int64_t>(i), {static_cast<double>(item), item});
    return b.constant(tensor);
  }
  applyShapeHint(hint, wish.shape);
  if (wish.shape.size() > 8 ||
      llvm::any_of(wish.shape, [](int64_t size) { return size < 1; }) ||
      getByteSize(wish.shape, builder.getI8Type()).value_or(INT64_MAX) >
          maxElements)
    return {};
  seen.push_back(wish.shape);
  if (hint.isQuantizedMatrix)
    return buildQuantizedMatrix(wish);
  if (hint.isConstant || pick("is constant", 3) == 2)
    return buildConstant(hint, wish);
  return function.front().addArgument(
      RankedTensorType::get(wish.shape, wish.type), b.getLoc());
}

Operation *Generator::create(NewOp op) {
  NativeCall call = {.graph = graph, .builder = &b, .pass = &pass};
  Operation *made = createOp(call, std::move(op));
  if (!made || b.hasFailed() || made->getNumResults() == 0)
    return nullptr;
  if (isa<onnx::NoneOp, dygraph::ConstructorOpInterface>(made))
    return made;
  if (isa<NegOp>(made) &&
      getElementTypeOrSelf(made->getResult(0)).isUnsignedInteger())
    return nullptr;
  // A node that nothing defines is taken to keep its first operand's type.
  Value result = made->getResult(0);
  if (graph.isGuessed(result) && made->getNumOperands() > 0)
    result.setType(made->getOperand(0).getType());
  auto type = dyn_cast<RankedTensorType>(result.getType());
  if (!type || !type.hasStaticShape() || type.getNumElements() == 0 ||
      type.getNumElements() > maxElements)
    return nullptr;
  seen.emplace_back(type.getShape());
  return made;
}

Operation *Generator::buildOp(pdl::OperationOp op, const Wish &wish) {
  if (op.getOpName() == "onnx.none")
    return create({"onnx.none"});
  if (op.getOpName() == "paddle.constant" || op.getOpName() == "paddle.full") {
    auto literal = dyn_cast_if_present<ElementsAttr>(
        op.getAttributeValues().empty()
            ? nullptr
            : getLiteralAttr(op.getAttributeValues().front()));
    Hint hint = hints.get(op);
    hint.isConstant = true;
    hint.isSplat = op.getOpName() == "paddle.full";
    Value value = literal ? b.constant(literal) : buildLeaf(hint, wish);
    return value ? value.getDefiningOp() : nullptr;
  }
  Draft draft(*this, op, wish);
  if (!draftShapeOp(draft) && !draftIndexOp(draft) && !draftLayer(draft) &&
      !draftQuantizedOp(draft))
    draftAnyOp(draft);
  Operation *made = draft.finish();
  if (made)
    results.push_back(made->getResult(0));
  return made;
}

/// An input or a constant, or now and then the result of a producer.
Value Generator::buildOpen(Value variable, const Wish &wish, unsigned item) {
  const Hint &hint = hints.get(variable);
  unsigned choice = 0;
  if (!wish.elements && !hint.isConstant &&
      variable.getParentRegion() != nullptr) {
    // The values of a range are the results of one op, or none of them is.
    llvm::SaveAndRestore whole(site, hint.number * 16);
    choice = pick("producer", hints.producers.size() + 1);
  }
  if (choice == 0)
    return buildLeaf(hint, wish);
  Value producer = hints.producers[choice - 1];
  if (item == 0) {
    bindings.erase(producer);
    bindings.erase(producer.getDefiningOp()->getOperand(0));
  }
  return build(producer, wish, item);
}

Value Generator::build(Value variable, const Wish &wish, unsigned item) {
  const Hint &hint = hints.get(variable);
  llvm::SaveAndRestore here(site, hint.number * 16 + item);
  pdl::OperationOp source = getSourceOp(variable);
  if (!source && isa<pdl::RangeType>(variable.getType()))
    return buildOpen(variable, wish, item);
  Value origin = source ? source.getResult() : variable;
  if (!bindings.contains(origin)) {
    Wish fitted = wish;
    if (auto operand = variable.getDefiningOp<pdl::OperandOp>();
        operand && operand.getValueType())
      if (auto type = dyn_cast_if_present<RankedTensorType>(
              operand.getValueType()
                  .getDefiningOp<pdl::TypeOp>()
                  .getConstantType()
                  .value_or(Type())))
        fitted = {Sizes(type.getShape()), type.getElementType()};
    if (source)
      applyShapeHint(hint, fitted.shape);
    Binding built = !source          ? Binding(buildOpen(variable, fitted, 0))
                    : isTerm(source) ? Binding(buildTerm(source, fitted))
                                     : Binding(buildOp(source, fitted));
    if (built == Binding(Value()) ||
        built == Binding(static_cast<Operation *>(nullptr)))
      return {};
    bindings[origin] = built;
    ++progress;
  }
  Binding bound = bindings.lookup(origin);
  if (const auto *value = std::get_if<Value>(&bound))
    return *value;
  Operation *op = std::get<Operation *>(bound);
  auto result = variable.getDefiningOp<pdl::ResultOp>();
  unsigned position = result ? result.getIndex() : item;
  return position < op->getNumResults() ? op->getResult(position) : Value();
}

/// Makes some axes of the inputs dynamic, and infers all types anew.
bool Generator::makeDynamic() {
  site = round = 0;
  enum Kind : uint8_t {
    None,
    Leading = 4,
    OneSize,
    Unnamed,
    OneAxis,
    All,
    Count
  };
  unsigned kind = pick("dynamic", Count);
  if (kind < Leading || function.getNumArguments() == 0)
    return true;
  auto remember = [&](Value value) {
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      staticShapes[value] = type.getShape();
  };
  for (Operation *op : b.getCreated())
    llvm::for_each(op->getResults(), remember);
  // Each size of an input, with its axis counted from the end.
  llvm::SmallSetVector<std::pair<int64_t, size_t>, 8> axes;
  for (Value input : function.getArguments()) {
    remember(input);
    for (auto [axis, size] :
         llvm::enumerate(llvm::reverse(staticShapes[input])))
      axes.insert({size, axis});
  }
  if (axes.empty())
    return true;
  auto [chosen, place] =
      axes[kind == Leading || kind == All ? 0
                                          : pick("dynamic size", axes.size())];
  for (BlockArgument input : function.getArguments()) {
    auto type = cast<RankedTensorType>(input.getType());
    Sizes shape(type.getShape());
    SmallVector<Attribute> names;
    for (auto [axis, size] : llvm::enumerate(shape)) {
      bool isChosen = size == chosen &&
                      (kind != OneAxis || shape.size() - 1 - axis == place),
           changes = kind == All ||
                     (kind == Leading ? axis == 0 && size > 1 : isChosen);
      names.push_back(builder.getStringAttr(
          changes && kind != Unnamed ? "n" + std::to_string(size) : ""));
      size = changes ? ShapedType::kDynamic : size;
    }
    input.setType(type.clone(shape));
    if (!ShapedType::isStaticShape(shape))
      function.setArgAttr(input.getArgNumber(), dimNamesAttrName,
                          builder.getArrayAttr(names));
  }
  std::destroy_at(&graph.getShapes());
  std::construct_at(&graph.getShapes());
  for (Operation *op : llvm::to_vector(b.getCreated())) {
    if (canExpandOnnx(op) && op->getNumOperands() > 0
            ? !graph.addNode(op).empty()
            : failed(b.adopt(op)))
      return false;
    if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
      return false;
  }
  return true;
}

Operation *Generator::run() {
  Wish wish;
  wish.type = elementType = pickType("type", builder.getF32Type());
  uint64_t rank = oneOf("rank", {2, 4, 3, 1, 4, 3, 5, 0});
  commonSize = oneOf("common size", {0, 0, 0, 2, 3, 1});
  isSymmetric = pick("symmetric", 2) == 1;
  for (uint64_t axis = 0; axis < rank; ++axis)
    wish.shape.insert(wish.shape.begin(), pickSize("size", axis));

  SmallVector<Value> outputs = {build(pattern.root->getResult(0), wish)};
  for (const Branch &branch : pattern.branches)
    if (outputs.back())
      outputs.push_back(build(branch.top->getResult(0), wish));
  if (!outputs.back() || !outputs.front().getDefiningOp())
    return nullptr;
  Operation *root = outputs.front().getDefiningOp();
  if (isa<dygraph::ConstructorOpInterface>(root)) {
    Value image = function.front().addArgument(
        RankedTensorType::get({1, 2, 6, 7}, builder.getF32Type()), b.getLoc());
    auto call = dygraph::CallOp::create(
        builder, b.getLoc(), UnrankedTensorType::get(builder.getF32Type()),
        outputs.front(), image, nullptr);
    func::ReturnOp::create(builder, b.getLoc(), call.getResults());
    updateSignature(function);
    return root;
  }
  // Any result may have a use outside the pattern.
  unsigned shared = pick("shared", 2 * results.size() + 1);
  if (shared > results.size() &&
      !llvm::is_contained(outputs, results[shared - results.size() - 1]))
    outputs.push_back(results[shared - results.size() - 1]);
  for (Value output : SmallVector<Value>(outputs))
    for (Value other :
         output.getDefiningOp()
             ? ValueRange(output.getDefiningOp()->getResults()).drop_front()
             : ValueRange())
      if (isa<RankedTensorType>(other.getType()))
        outputs.push_back(other);
  func::ReturnOp::create(builder, b.getLoc(), outputs);
  updateSignature(function);
  if (!makeDynamic())
    return nullptr;
  updateSignature(function);
  return root;
}
