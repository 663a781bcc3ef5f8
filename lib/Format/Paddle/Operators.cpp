#include "paddle-mlir/Format/Paddle/Operators.h"
#include "OpReader.h"
#include "Parameters.h"
#include "PirOps.h"

using namespace mlir;
using namespace mlir::paddle;
using Names = std::vector<std::string>;

static std::optional<OpDesc::Scalar> toScalar(Attribute value) {
  if (auto flag = dyn_cast<BoolAttr>(value))
    return flag.getValue();
  if (auto whole = dyn_cast<IntegerAttr>(value);
      whole && whole.getValue().getBitWidth() <= 64)
    return whole.getValue().getSExtValue();
  if (auto real = dyn_cast<FloatAttr>(value))
    return real.getValueAsDouble();
  return std::nullopt;
}

static std::optional<OpDesc::Attr> toAttr(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return text.str();
  if (auto type = dyn_cast<TypeAttr>(value)) {
    int32_t code = getPaddleDataType(type.getValue());
    return code < 0 ? std::nullopt : std::optional<OpDesc::Attr>(code);
  }
  auto list = dyn_cast<ArrayAttr>(value);
  if (!list)
    return toScalar(value);
  std::vector<OpDesc::Scalar> scalars;
  for (Attribute item : list) {
    std::optional<OpDesc::Scalar> scalar = toScalar(item);
    if (!scalar)
      return std::nullopt;
    scalars.push_back(*scalar);
  }
  return scalars;
}

static bool hasValidCounts(const OperatorCall &call, const PirOp &op) {
  constexpr int64_t maxCount = 1 << 16;
  auto isValid = [](int64_t count) { return count >= 0 && count <= maxCount; };
  return call.inputCounts.size() <= op.operands.size() &&
         call.outputCounts.size() <= op.results.size() &&
         llvm::all_of(call.inputCounts, isValid) &&
         llvm::all_of(call.outputCounts, isValid) &&
         llvm::sum_of(call.inputCounts) == std::ssize(call.inputs);
}

/// Adds `count` names to `all`, and returns them.
static Names addNames(Names &all, StringRef prefix, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    all.push_back((prefix + Twine(all.size())).str());
  return {all.end() - count, all.end()};
}

SmallVector<Value> paddle::importOperator(GraphBuilder &g,
                                          const OperatorCall &call) {
  const PirOp *op = findPirOp(call.name);
  if (!op || !getImporters().contains(op->legacyType))
    return {g.fail("the op '" + call.name + "' is not supported")};
  if (!hasValidCounts(call, *op))
    return {g.fail(call.name + " does not have these inputs and outputs")};

  proto::OpDesc message;
  OpDesc desc(message);
  desc.setType(op->legacyType);
  for (NamedAttribute given : call.attributes ? call.attributes.getValue()
                                              : ArrayRef<NamedAttribute>()) {
    std::optional<OpDesc::Attr> value = toAttr(given.getValue());
    if (!value)
      return {g.fail(call.name + " cannot take this value as '" +
                     given.getName().getValue() + "'")};
    desc.setAttr(op->getLegacyName(given.getName()), *value);
  }
  Names inputs, outputs;
  for (auto [port, count] : llvm::zip(op->operands, call.inputCounts))
    port.setInput(desc, addNames(inputs, "in", count));
  for (auto [port, count] : llvm::zip(op->results, call.outputCounts))
    desc.setOutput(port.slot, addNames(outputs, "out", count));

  llvm::StringMap<Value> variables;
  for (auto [name, value] : llvm::zip_equal(inputs, call.inputs))
    variables[name] = value;
  auto read = [&](const std::string &name) { return variables.lookup(name); };
  auto feedsOnlyOutputs = [] { return false; };
  llvm::StringSet<> used;
  used.insert_range(outputs);
  OpScope scope = {read, used, call.name, feedsOnlyOutputs};
  OpReader reader(GraphBuilder(g.getBuilder(), g.getShapes(), g.getLoc()), desc,
                  scope);
  getImporters().find(op->legacyType)->second(reader);
  // An output that the importer lacks is the caller's to miss.
  used.clear();
  reader.checkAllRead();
  std::string problem = reader.getRefusal();
  if (problem.empty())
    problem = reader.getError();
  if (!problem.empty()) {
    reader.rollBack();
    return {g.fail(problem)};
  }
  return llvm::map_to_vector(outputs, [&](const std::string &name) {
    return reader.getResults().lookup(name);
  });
}

std::vector<OperatorSignature> paddle::listOperators() {
  auto getNames = [](ArrayRef<PirOp::Port> ports) {
    return llvm::map_to_vector(ports, [](const PirOp::Port &port) {
      return port.slot.empty() ? port.attribute : port.slot;
    });
  };
  std::vector<OperatorSignature> all;
  for (const PirOp &op : getPirOps())
    if (getImporters().contains(op.legacyType))
      all.push_back({op.name, op.legacyType, getNames(op.operands),
                     getNames(op.results)});
  return all;
}
