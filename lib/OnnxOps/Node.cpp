#include "Node.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Format/Onnx/PackedTensor.h"
#include "paddle-mlir/OnnxOps/Expander.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

bool Node::has(unsigned input) const {
  return input < op->getNumOperands() && onnx::isGiven(op->getOperand(input));
}

Expr Node::operator[](unsigned input) const {
  return {b, has(input) ? op->getOperand(input) : Value()};
}

Expr Node::wide(unsigned input) const {
  Expr x = (*this)[input];
  return x && (x.type().isF16() || x.type().isBF16()) ? x.cast(getF32()) : x;
}

Expr Node::unpacked(unsigned input) const {
  std::optional<PackedTensor> packed =
      has(input) ? PackedTensor::get(op->getOperand(input)) : std::nullopt;
  return packed ? Expr(b, b.constant(packed->unpack())) : (*this)[input];
}

Expr Node::scalar(unsigned input) const {
  Expr x = (*this)[input];
  return x.rank() == 0 ? x : x.wrap(b.reshape(x, {}));
}

Exprs Node::getInputs() const {
  return llvm::map_to_vector<4>(llvm::seq(op->getNumOperands()),
                                [&](unsigned i) { return (*this)[i]; });
}

bool Node::wants(unsigned output) const {
  return output < op->getNumResults() && !op->getResult(output).use_empty();
}

bool Node::has(StringRef attribute) const {
  return onnx::getNodeAttr(op, attribute) != nullptr;
}

template <typename Kind>
static Kind getAttr(Operation *op, StringRef name) {
  Attribute value = onnx::getNodeAttr(op, name);
  return dyn_cast_if_present<Kind>(value ? value : getDefinedDefault(op, name));
}

int64_t Node::getInt(StringRef name, int64_t otherwise) const {
  auto value = getAttr<IntegerAttr>(op, name);
  return value ? value.getValue().getSExtValue() : otherwise;
}

double Node::getFloat(StringRef name, double otherwise) const {
  auto value = getAttr<FloatAttr>(op, name);
  return value ? value.getValueAsDouble() : otherwise;
}

StringRef Node::getString(StringRef name, StringRef otherwise) const {
  auto value = getAttr<StringAttr>(op, name);
  return value ? value.getValue() : otherwise;
}

Ints Node::getInts(StringRef name, Ints otherwise) const {
  auto value = getAttr<ArrayAttr>(op, name);
  return value && llvm::all_of(value, llvm::IsaPred<IntegerAttr>)
             ? paddle::getInts(value)
             : std::move(otherwise);
}

size_t Node::choose(StringRef name, ArrayRef<StringRef> choices) const {
  StringRef value = getString(name, choices.front());
  const StringRef *found = llvm::find(choices, value);
  if (found != choices.end())
    return found - choices.begin();
  fail("its " + name + " is '" + value + "', and not one of " +
       llvm::join(choices, ", "));
  return 0;
}

Type Node::getType(StringRef name, Type otherwise) const {
  int64_t code = getInt(name);
  if (Type type = code ? onnx::getElementType(b.getContext(), code) : otherwise)
    return type;
  fail("the data type " + Twine(code) + " is not supported");
  return getF32();
}

void from_onnx::wantConstant(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (Operation *op = sources[i].getDefiningOp()) {
      if (!isa<ShapeOp>(op))
        sources.insert_range(op->getOperands());
    } else if (auto function = dyn_cast_if_present<func::FuncOp>(
                   Value(sources[i]).getParentBlock()->getParentOp())) {
      function.setArgAttr(cast<BlockArgument>(sources[i]).getArgNumber(),
                          onnx::wantedConstantAttrName,
                          UnitAttr::get(value.getContext()));
    }
  }
}

std::optional<HostTensor> Node::requireConstant(unsigned input,
                                                StringRef what) const {
  if (!has(input)) {
    fail("it lacks its " + what);
    return std::nullopt;
  }
  std::optional<HostTensor> constant =
      evaluateChain(op->getOperand(input), b.getShapes());
  if (!constant) {
    fail("its " + what + " must be constant");
    wantConstant(op->getOperand(input));
  }
  return constant;
}

Ints Node::getList(unsigned input, StringRef name, Ints otherwise) {
  if (!has(input))
    return getInts(name, std::move(otherwise));
  if (llvm::is_contained(
          cast<ShapedType>(op->getOperand(input).getType()).getShape(), 0))
    return {};
  if (assumedAxes && openAxes == input)
    return *assumedAxes;
  bool hadFailed = b.hasFailed();
  std::optional<HostTensor> constant = requireConstant(input, name);
  if (!constant && !hadFailed && (name == "axes" || name == "axis"))
    openAxes = input;
  if (constant && (isa<FloatType>(constant->getType().getElementType()) ||
                   constant->size() > UINT16_MAX))
    fail("its " + name + " must be a short list of integers");
  return constant && !b.hasFailed() ? constant->getIntegers() : Ints();
}

int64_t Node::getNumber(unsigned input, StringRef name, int64_t otherwise) {
  Ints list = has(input) ? getList(input, name) : Ints{getInt(name, otherwise)};
  if (list.size() == 1)
    return list.front();
  fail("its " + name + " must be one number");
  return otherwise;
}

int64_t Node::getStatic(const Expr &size, StringRef what) const {
  if (std::optional<double> known = size.getLiteral())
    return static_cast<int64_t>(*known);
  fail("its " + what + " must be static" + needsShapesHint);
  return 1;
}

Exprs Node::getSizes(unsigned input) const {
  Expr list = (*this)[input];
  if (!list || !ShapeAnalysis::hasElements(list) || list.rank() > 1) {
    fail("its input " + Twine(input) + " must be a short list of integers");
    return {};
  }
  Exprs sizes;
  for (Dim size : b.getShapes().getElements(list))
    sizes.push_back(
        size.isConstant()
            ? Expr::number(b, static_cast<double>(size.getOffset()))
            : (list.rank() == 0 ? list : list.at(0, std::ssize(sizes)))
                  .toI64());
  return sizes;
}

bool Node::requireRank(unsigned input, ArrayRef<int64_t> ranks) const {
  int64_t rank = (*this)[input].rank();
  if (!llvm::is_contained(ranks, rank))
    fail("its input " + Twine(input) + wrongRank + Twine(rank));
  return !b.hasFailed();
}

Expr Node::full(double value, Type type, ArrayRef<Expr> sizes) const {
  Expr x(b, b.full({}, type, Number::get(value, type)));
  return sizes.empty() ? x : x.expand(sizes);
}
