#include "paddle-mlir/Dialect/ModelFunction.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

FailureOr<func::FuncOp> paddle::getModelFunction(ModuleOp module) {
  auto function = module.lookupSymbol<func::FuncOp>("main");
  if (!function && llvm::hasSingleElement(module.getOps<func::FuncOp>()))
    function = *module.getOps<func::FuncOp>().begin();
  if (!function)
    return emitError(
        module.getLoc(),
        "a model is a module with one function, or one called 'main'");
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "a model's function must have exactly one block");
  return function;
}

bool paddle::holdsOpsOf(ModuleOp module, StringRef dialect) {
  return module
      .walk([&](Operation *op) {
        return op->getName().getDialectNamespace() == dialect
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

std::string paddle::getInputName(func::FuncOp function, unsigned position) {
  auto name = function.getArgAttrOfType<StringAttr>(position, nameAttrName);
  return name ? name.str() : "input" + std::to_string(position);
}

std::string paddle::getOutputName(func::FuncOp function, unsigned position) {
  auto name = function.getResultAttrOfType<StringAttr>(position, nameAttrName);
  return name ? name.str() : "output" + std::to_string(position);
}

StringAttr paddle::getDimName(BlockArgument argument, unsigned axis) {
  auto function =
      dyn_cast_if_present<func::FuncOp>(argument.getOwner()->getParentOp());
  if (!function || !argument.getOwner()->isEntryBlock())
    return {};
  auto names = function.getArgAttrOfType<ArrayAttr>(argument.getArgNumber(),
                                                    dimNamesAttrName);
  auto name = names && axis < names.size() ? dyn_cast<StringAttr>(names[axis])
                                           : nullptr;
  // Exporters write "?", "-1" or "None" on every axis that they know nothing
  // of.
  if (!name || name.empty() || !llvm::isAlpha(name.getValue().front()) ||
      name == "None" || llvm::count(names, name) > 1)
    return {};
  return name;
}

void paddle::updateSignature(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return;
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
}

Location paddle::getSourceLoc(MLIRContext *context, StringRef file,
                              const Twine &op, StringRef tensor) {
  Location loc = NameLoc::get(StringAttr::get(context, file));
  loc = NameLoc::get(StringAttr::get(context, op), loc);
  return NameLoc::get(StringAttr::get(context, tensor), loc);
}

StringRef paddle::getTensorName(Location loc) {
  auto name = loc->findInstanceOf<NameLoc>();
  return name ? name.getName().getValue() : "";
}

std::string paddle::describe(Location loc) {
  if (auto fused = dyn_cast<FusedLoc>(loc);
      fused && !fused.getLocations().empty())
    return describe(fused.getLocations().front());
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return describe(call.getCallee());
  if (auto line = dyn_cast<FileLineColLoc>(loc)) {
    std::string file = line.getFilename().str();
    return line.getLine() == 0 ? file
                               : (file + ":" + Twine(line.getLine()) + ":" +
                                  Twine(line.getColumn()))
                                     .str();
  }
  auto name = dyn_cast<NameLoc>(loc);
  if (!name)
    return "";
  std::string outer = describe(name.getChildLoc()), text = name.getName().str();
  if (outer.empty() || text.empty())
    return outer + text;
  auto child = dyn_cast<NameLoc>(name.getChildLoc());
  bool isOp = child && isa<UnknownLoc>(child.getChildLoc());
  return isOp ? outer + ": " + text : outer + " (" + text + ")";
}

std::string paddle::describeShape(ArrayRef<int64_t> shape) {
  auto spell = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  return shape.empty() ? "scalar"
                       : llvm::join(llvm::map_range(shape, spell), "x");
}

std::string paddle::describeShape(ShapedType type) {
  return type.hasRank() ? describeShape(type.getShape()) : "unranked";
}
