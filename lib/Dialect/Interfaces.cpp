#include "paddle-mlir/Dialect/Interfaces.h"

using namespace mlir;
using namespace mlir::paddle;

#include "Dialect/Interfaces.cpp.inc"

bool paddle::isComposite(Operation *op) {
  auto decomposable = dyn_cast<DecomposableOpInterface>(op);
  return decomposable && decomposable.isComposite();
}

SmallVector<int64_t> paddle::getInts(ArrayAttr array) {
  return llvm::map_to_vector(array.getAsRange<IntegerAttr>(),
                             [](IntegerAttr value) { return value.getInt(); });
}

SmallVector<float> paddle::getFloats(ArrayAttr array) {
  return llvm::map_to_vector(
      array.getAsRange<FloatAttr>(), [](FloatAttr value) {
        return static_cast<float>(value.getValueAsDouble());
      });
}

Attribute paddle::getDefaultAttr(OperationName op, StringRef name) {
  auto *defaults = op.getInterface<DefaultsOpInterface>();
  return defaults ? defaults->getDefaultAttr(Builder(op.getContext()), name)
                  : Attribute();
}

Attribute paddle::getEffectiveAttr(Operation *op, StringRef name) {
  Attribute stored = op->getAttr(name);
  return stored ? stored : getDefaultAttr(op->getName(), name);
}

bool paddle::declaresAttr(OperationName op, StringRef name) {
  return llvm::is_contained(op.getAttributeNames(), name);
}

ParseResult paddle::parseOp(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  Type type;
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOperandList(operands) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  auto emitError = [&] {
    return parser.emitError(start) << "'" << state.name << "' op ";
  };
  if (failed(state.name.verifyInherentAttrs(state.attributes, emitError)))
    return failure();
  if (auto function = dyn_cast<FunctionType>(type)) {
    state.addTypes(function.getResults());
    return parser.resolveOperands(operands, function.getInputs(), start,
                                  state.operands);
  }
  state.addTypes(type);
  return parser.resolveOperands(operands, type, state.operands);
}

void paddle::printOp(OpAsmPrinter &printer, Operation *op) {
  if (op->getNumOperands() > 0)
    printer << ' ' << op->getOperands();
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " : ";
  if (op->getNumResults() == 1 &&
      llvm::all_of(op->getOperandTypes(), [&](Type type) {
        return type == op->getResult(0).getType();
      }))
    printer << op->getResult(0).getType();
  else
    printer.printFunctionalType(op);
}

LogicalResult paddle::readAttributes(DialectBytecodeReader &reader,
                                     OperationState &state) {
  DictionaryAttr attributes;
  if (failed(reader.readOptionalAttribute(attributes)))
    return failure();
  // One that this version does not know stays, and the verifier names it.
  if (attributes)
    state.addAttributes(attributes.getValue());
  return state.name.verifyInherentAttrs(state.attributes,
                                        [&] { return reader.emitError(); });
}

LogicalResult paddle::verifyAttributeNames(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (!attribute.getName().getValue().contains('.'))
      return op->emitOpError("has no attribute '")
             << attribute.getName().getValue() << "'";
  return success();
}
