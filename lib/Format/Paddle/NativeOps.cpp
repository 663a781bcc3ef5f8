#include "paddle-mlir/Format/Paddle/NativeOps.h"
#include "OpReader.h"
#include "Parameters.h"
#include "PirOps.h"
#include "Program.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

/// On the defined op: the `source` that a `paddle.opaque` would have.
constexpr StringLiteral sourceAttrName = "paddle.source";

static const PirOp *findNativeOp(StringRef name) {
  const PirOp *op = name.consume_front("paddle.") ? findPirOp(name) : nullptr;
  return op && !op->results.empty() && getImporters().contains(op->legacyType)
             ? op
             : nullptr;
}

bool paddle::isNativeOp(StringRef name) { return findNativeOp(name); }

/// Nothing if a ProgramDesc has no such kind.
static std::optional<OpDesc::Attr> toDescAttr(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  if (list && llvm::all_of(list, llvm::IsaPred<IntegerAttr>)) {
    SmallVector<int64_t> items = getInts(list);
    return std::vector<int32_t>(items.begin(), items.end());
  }
  if (list && llvm::all_of(list, llvm::IsaPred<FloatAttr>)) {
    SmallVector<float> items = getFloats(list);
    return std::vector<float>(items.begin(), items.end());
  }
  return llvm::TypeSwitch<Attribute, std::optional<OpDesc::Attr>>(value)
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case([](IntegerAttr whole) {
        return static_cast<int32_t>(whole.getValue().getSExtValue());
      })
      .Case([](FloatAttr real) {
        return static_cast<float>(real.getValueAsDouble());
      })
      .Case([](StringAttr text) { return text.str(); })
      .Case([](TypeAttr type) {
        return static_cast<int32_t>(getPaddleDataType(type.getValue()));
      })
      .Default(std::nullopt);
}

/// Fills the input slots, and returns their values in the order of the slots.
static SmallVector<Value> describeInputs(const PirOp &op,
                                         ArrayRef<Value> operands, OpDesc desc,
                                         GraphBuilder &b) {
  SmallVector<Value> inputs;
  for (const PirOp::Port &port : op.operands) {
    if (port.slot.empty() || operands.empty())
      continue;
    std::vector<std::string> names;
    for (Value value : operands.take_front(port.isList ? operands.size() : 1)) {
      operands = operands.drop_front();
      if (!value)
        continue;
      names.push_back(std::to_string(inputs.size()));
      inputs.push_back(value);
    }
    desc.setInput(port.slot, names);
  }
  if (!operands.empty())
    b.fail(op.name + " has too many operands");
  return inputs;
}

Operation *paddle::buildNativeOp(GraphBuilder &b, StringRef name,
                                 ArrayRef<Value> operands,
                                 DictionaryAttr attributes, unsigned count) {
  const PirOp &op = *findNativeOp(name);
  OpSource source;
  OpDesc desc(source.desc.emplace());
  desc.setType(op.legacyType);
  SmallVector<Value> inputs = describeInputs(op, operands, desc, b);
  for (NamedAttribute attribute : attributes) {
    StringRef key = attribute.getName();
    for (const PirOp::Attribute &renamed : op.attributes)
      if (renamed.name == attribute.getName())
        key = renamed.legacyName;
    if (std::optional<OpDesc::Attr> value = toDescAttr(attribute.getValue()))
      desc.setAttr(key, *value);
    else
      b.fail("Paddle has no attribute like this " + key);
  }
  llvm::StringSet<> used;
  std::vector<std::string> outputs;
  for (const PirOp::Port &port : op.results) {
    std::vector<std::string> names;
    do {
      names.push_back("out" + std::to_string(outputs.size()));
      outputs.push_back(names.back());
    } while (port.isList && outputs.size() < count);
    desc.setOutput(port.slot, names);
  }
  outputs.resize(count);
  used.insert_range(outputs);
  if (b.hasFailed())
    return nullptr;

  auto read = [&](const std::string &variable) {
    size_t position = 0;
    return StringRef(variable).getAsInteger(10, position) ? Value()
                                                          : inputs[position];
  };
  auto feedsOnlyOutputs = [] { return false; };
  OpScope scope = {read, used, op.name, feedsOnlyOutputs};
  OpReader reader(GraphBuilder(b.getBuilder(), b.getShapes(), b.getLoc()), desc,
                  scope);
  getImporters().find(op.legacyType)->second(reader);
  reader.checkAllRead();
  auto results = llvm::map_to_vector(outputs, [&](const std::string &output) {
    return reader.getResults().lookup(output);
  });
  if (!reader.getRefusal().empty() || reader.hasFailed())
    b.fail(reader.hasFailed() ? reader.getError() : reader.getRefusal());
  else if (llvm::is_contained(results, Value()))
    b.fail(op.name + " does not have " + Twine(count) + " results");
  FusedOp defined = b.hasFailed()
                        ? nullptr
                        : buildDefinedOp(b, name, inputs, results, attributes);
  reader.rollBack();
  if (defined)
    defined->setDiscardableAttr(sourceAttrName, source.encode(b.getContext()));
  return defined;
}

void paddle::keepNativeOps(ModuleOp module) {
  module.walk([](FusedOp op) {
    auto source = op->getAttrOfType<DictionaryAttr>(sourceAttrName);
    const PirOp *native = findNativeOp(op.getOpType().value_or(""));
    if (!source || !native)
      return;
    // Paddle wants a variable for each output, even one that nothing reads.
    SmallVector<Type> types(op.getResultTypes());
    types.resize(std::max(types.size(), native->results.size()),
                 RankedTensorType::get({ShapedType::kDynamic},
                                       getElementTypeOrSelf(types.front())));
    OpBuilder builder(op);
    auto opaque = OpaqueOp::create(builder, op.getLoc(), types, op.getInputs(),
                                   builder.getStringAttr(native->legacyType),
                                   nullptr, source);
    op.replaceAllUsesWith(opaque.getResults().take_front(op.getNumResults()));
    op.erase();
  });
}
