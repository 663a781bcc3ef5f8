#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/Version.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::dygraph;

#include "Dialect/Dygraph/Dialect.cpp.inc"
#include "Dialect/Dygraph/Interfaces.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Dygraph/Types.cpp.inc"

void DygraphDialect::initialize() {
  addInterface<paddle::VersionedBytecode>(/*current=*/1);
  addTypes<LayerType>();
  addCallOps();
  addLayerOps();
  addActivationOps();
  addScheduleOps();
  addFunctionOps();
}

bool dygraph::isFunction(Operation *op) {
  return op->getName().getStringRef().starts_with("dygraph.fn.");
}

/// For each parameter, the names that it goes by.
static SmallVector<SmallVector<StringRef, 2>> getParameters(Operation *op) {
  if (!isa<CallOp>(op))
    return {{isa<ToTensorOp>(op) ? "data" : "value"}};
  auto layer = op->getOperand(0).getDefiningOp<ConstructorOpInterface>();
  StringRef name = layer ? layer.getClassName() : "";
  if (name == "MultiHeadAttention")
    return {{"query"}, {"key"}, {"value"}, {"attn_mask"}};
  if (name == "LSTM")
    return {{"inputs"}, {"hidden"}, {"cell"}, {"sequence_length"}};
  if (name == "GRU" || name == "SimpleRNN")
    return {{"inputs"}, {"initial_states", "hidden"}, {"sequence_length"}};
  if (name == "Upsample")
    return {{"x"}, {"size"}};
  if (name.ends_with("Decay"))
    return {{"step"}};
  return {{"x", "input"}};
}

FailureOr<SmallVector<Value>> dygraph::bindArguments(Operation *op,
                                                     std::string &error) {
  auto refuse = [&](const Twine &message) {
    error = message.str();
    return failure();
  };
  OperandRange inputs = op->getOperands().drop_front(isa<CallOp>(op));
  auto listed = op->getAttrOfType<ArrayAttr>("keywords");
  ArrayRef<Attribute> keywords =
      listed ? listed.getValue() : ArrayRef<Attribute>();
  auto parameters = getParameters(op);
  if (keywords.size() > inputs.size())
    return refuse("it has more keywords than inputs");
  if (inputs.size() > parameters.size())
    return refuse("it is given " + Twine(inputs.size()) +
                  " inputs, but takes at most " + Twine(parameters.size()));

  SmallVector<Value> bound(inputs.drop_back(keywords.size()));
  bound.resize(parameters.size());
  for (auto [keyword, input] :
       llvm::zip_equal(keywords, inputs.take_back(keywords.size()))) {
    StringRef name = cast<StringAttr>(keyword);
    auto *found = llvm::find_if(parameters, [&](ArrayRef<StringRef> names) {
      return llvm::is_contained(names, name);
    });
    if (found == parameters.end())
      return refuse("it has no parameter '" + name + "'");
    if (std::exchange(bound[found - parameters.begin()], input))
      return refuse("it is given '" + name + "' twice");
  }
  if (!bound.front())
    return refuse("it is not given '" + parameters.front().front() + "'");
  return bound;
}

Attribute dygraph::collapseArgument(Operation *constructor,
                                    NamedAttribute argument) {
  auto list = dyn_cast<ArrayAttr>(argument.getValue());
  StringRef name = argument.getName();
  // The others are lists by nature: [4, 4] as a normalized_shape is not 4.
  bool isPerAxis =
      llvm::is_contained({"kernel_size", "stride", "padding", "dilation",
                          "output_padding", "output_size", "scale_factor"},
                         name);
  if (!isa<ConstructorOpInterface>(constructor) || !list || list.empty() ||
      !llvm::all_equal(list) ||
      !(isPerAxis || (name == "normalized_shape" && list.size() == 1)))
    return argument.getValue();
  return list[0];
}
