#include "Program.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::forEachInput(proto::OpDesc &op,
                          function_ref<void(std::string &)> visit) {
  for (proto::OpDesc::Var &slot : *op.mutable_inputs())
    llvm::for_each(*slot.mutable_arguments(), visit);
  for (proto::OpDesc::Attr &attr : *op.mutable_attrs()) {
    if (attr.type() == proto::VAR)
      visit(*attr.mutable_var_name());
    else if (attr.type() == proto::VARS)
      llvm::for_each(*attr.mutable_vars_name(), visit);
  }
}

void paddle::forEachOutput(proto::OpDesc &op,
                           function_ref<void(std::string &)> visit) {
  for (proto::OpDesc::Var &slot : *op.mutable_outputs())
    llvm::for_each(*slot.mutable_arguments(), visit);
}

std::vector<std::string> paddle::getInputs(proto::OpDesc &op) {
  std::vector<std::string> names;
  forEachInput(op, [&](const std::string &name) { names.push_back(name); });
  return names;
}

std::vector<std::string> paddle::getOutputs(proto::OpDesc &op) {
  std::vector<std::string> names;
  forEachOutput(op, [&](const std::string &name) { names.push_back(name); });
  return names;
}

SmallVector<int32_t> paddle::getSubBlocks(const proto::OpDesc &op) {
  SmallVector<int32_t> indices;
  for (const proto::OpDesc::Attr &attr : op.attrs()) {
    if (attr.type() == proto::BLOCK)
      indices.push_back(attr.block_idx());
    else if (attr.type() == proto::BLOCKS)
      llvm::append_range(indices, attr.blocks_idx());
  }
  return indices;
}

DictionaryAttr OpSource::encode(MLIRContext *context) const {
  Builder b(context);
  if (desc)
    return b.getDictionaryAttr(
        b.getNamedAttr("desc", b.getStringAttr(desc->SerializeAsString())));
  return b.getDictionaryAttr(
      {b.getNamedAttr("name", b.getStringAttr(name)),
       b.getNamedAttr("attributes", b.getStringAttr(attributes)),
       b.getNamedAttr("version", b.getI64IntegerAttr(version)),
       b.getNamedAttr("operands", b.getDenseI64ArrayAttr(operandGroups)),
       b.getNamedAttr("results", b.getDenseI64ArrayAttr(resultGroups))});
}

static bool holdsExactly(DenseI64ArrayAttr groups, int64_t count) {
  if (!groups)
    return false;
  for (int64_t size : groups.asArrayRef()) {
    if (size < PirOrigin::Single || size > count)
      return false;
    count -= size < 0 ? size == PirOrigin::Single : size;
  }
  return count == 0;
}

std::optional<OpSource> OpSource::decode(Operation *op) {
  auto stored = op->getAttrOfType<DictionaryAttr>("source");
  OpSource source;
  if (!stored)
    return std::nullopt;
  if (auto bytes = stored.getAs<StringAttr>("desc")) {
    proto::OpDesc &desc = source.desc.emplace();
    bool fits = desc.ParsePartialFromString(bytes.str()) &&
                desc.IsInitialized() &&
                getInputs(desc).size() == op->getNumOperands() &&
                getOutputs(desc).size() == op->getNumResults();
    return fits ? std::optional(source) : std::nullopt;
  }
  auto name = stored.getAs<StringAttr>("name"),
       attributes = stored.getAs<StringAttr>("attributes");
  auto version = stored.getAs<IntegerAttr>("version");
  auto operands = stored.getAs<DenseI64ArrayAttr>("operands"),
       results = stored.getAs<DenseI64ArrayAttr>("results");
  if (!name || !attributes || !version ||
      !holdsExactly(operands, op->getNumOperands()) ||
      !holdsExactly(results, op->getNumResults()))
    return std::nullopt;
  if (llvm::errorToBool(llvm::json::parse(attributes.getValue()).takeError()))
    return std::nullopt;
  source.name = name.str();
  source.attributes = attributes.str();
  source.version = version.getInt();
  llvm::append_range(source.operandGroups, operands.asArrayRef());
  llvm::append_range(source.resultGroups, results.asArrayRef());
  return source;
}
