#include "Writer.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

SmallVector<Value> Writer::node(StringRef name, ArrayRef<Value> inputs,
                                ArrayRef<Setting> settings,
                                ArrayRef<Type> results) {
  if (b.hasFailed())
    return SmallVector<Value>(results.size());
  OpBuilder &builder = b.getBuilder();
  OperationState state(b.getLoc(), ("onnx." + name).str());
  state.addOperands(inputs);
  state.operands.resize(
      std::max(inputs.size(), onnx::getOperandCount(state.name)));
  for (Value &input : state.operands) {
    if (!input) {
      input = onnx::NoneOp::create(builder, b.getLoc(), builder.getNoneType());
      (void)b.adopt(input.getDefiningOp());
    }
  }
  state.addTypes(results);
  for (const Setting &setting : settings)
    if (Attribute value = b.toAttribute(state.name, setting);
        value != getDefaultAttr(state.name, setting.name))
      state.addAttribute(setting.name, value);
  return adopt(builder.create(state));
}

Value Writer::node(StringRef name, ArrayRef<Value> inputs,
                   ArrayRef<Setting> settings, Type elementType) {
  if (b.hasFailed())
    return {};
  const onnx::Schema &schema = *onnx::findSchema(name, INT64_MAX);
  if (!elementType)
    elementType =
        llvm::has_single_bit(schema.resultTypes)
            ? onnx::getElementType(b.getContext(),
                                   llvm::countr_zero(schema.resultTypes))
            : getElementTypeOrSelf(inputs[schema.resultLike]);
  Type type = UnrankedTensorType::get(elementType);
  return node(name, inputs, settings, ArrayRef(type)).front();
}

Value Writer::nodeWithList(StringRef name, Value x, StringRef listName,
                           const Ints &list, SmallVector<Setting> settings) {
  if (!onnx::findSchema(name, opset)->hasAttribute(listName))
    return node(name, {x, b.integers(list)}, settings);
  settings.push_back({listName, list});
  return node(name, {x}, settings);
}

Value Writer::cast(Value x, Type elementType) {
  return !x || getElementTypeOrSelf(x) == elementType
             ? x
             : node("Cast", {x}, {{"to", onnx::getDataType(elementType)}},
                    elementType);
}

Value Writer::sizes(Value list) {
  if (std::optional<Ints> known = getConstants(b.getShapes().getElements(list)))
    return b.integers(*known);
  return b.cast(getRank(list) == 1 ? list : b.reshape(list, {-1}),
                b.getBuilder().getI64Type());
}

Value Writer::scalar(Value x) {
  if (!x || getRank(x) == 0)
    return x;
  return b.create<SqueezeOp>(
      {x}, {{"axis", llvm::to_vector(llvm::seq(getRank(x)))}});
}

bool Writer::require(int64_t first, const Twine &what) {
  if (opset < first)
    b.fail(what + " needs opset " + Twine(first));
  return opset >= first;
}

std::optional<Ints> to_onnx::getConstants(ArrayRef<Dim> dims) {
  if (!llvm::all_of(dims, [](Dim dim) { return dim.isConstant(); }))
    return std::nullopt;
  return llvm::map_to_vector(dims, [](Dim dim) { return dim.getOffset(); });
}

Ints to_onnx::resolveAxes(Value x, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) { return resolveAxis(x, axis); });
}
