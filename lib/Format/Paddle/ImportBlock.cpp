// Imports the ops of a block in turn, and stands in for those that it cannot.

#include "ProgramImporter.h"

using namespace mlir;
using namespace mlir::paddle;

/// The variable that names an op in messages.
static std::string getMainOutput(proto::OpDesc &op) {
  for (StringRef slot : {"Out", "Output", "Y"})
    if (auto names = llvm::expectedToOptional(OpDesc(op).getOutput(slot));
        names && !names->empty())
      return names->front();
  std::vector<std::string> names = getOutputs(op);
  return names.empty() ? "" : names.front();
}

Location ProgramImporter::getLoc(const Site &site) {
  std::string place = "op " + std::to_string(site.position);
  if (site.block.idx() != 0)
    place = "block " + std::to_string(site.block.idx()) + " " + place;
  if (auto origin = file.origins.find(&site.getOp());
      origin != file.origins.end())
    place = origin->second.place;
  return getSourceLoc(builder.getContext(), path, place,
                      getMainOutput(site.getOp()));
}

RankedTensorType ProgramImporter::getDeclaredType(StringRef name) {
  const proto::VarDesc *variable = declarations.lookup(name);
  if (!variable || !variable->type().has_dense_tensor())
    return {};
  return getPaddleTensorType(builder.getContext(),
                             variable->type().dense_tensor().tensor());
}

bool ProgramImporter::isArray(StringRef name) const {
  const proto::VarDesc *variable = declarations.lookup(name);
  return variable &&
         variable->type().type() == proto::VarType::DENSE_TENSOR_ARRAY;
}

LogicalResult ProgramImporter::fail(Location loc, const Twine &message) {
  if (!error)
    error.emplace(loc, message.str());
  return failure();
}

Value ProgramImporter::read(const std::string &name) {
  if (auto found = variables.find(name); found != variables.end())
    return found->second;
  auto type = parameterTypes.find(name);
  if (type == parameterTypes.end())
    return {};
  Value &weight = weights[name];
  if (weight)
    return weight;
  // A branch or loop joins the function only when it is complete, so the end of
  // the function comes before it.
  OpBuilder outside = OpBuilder::atBlockEnd(body);
  Location loc = getSourceLoc(builder.getContext(), path, "weight", name);
  auto loaded = parameters.find(name);
  if (loaded == parameters.end())
    return weight = ParameterOp::create(outside, loc, type->second, name);
  return weight = GraphBuilder(outside, shapes, loc).constant(loaded->second);
}

bool ProgramImporter::feedsOnlyOutputs(const Site &site) {
  static const llvm::StringSet<> rankBlind = {"fetch", "assign",  "cast",
                                              "clip",  "exp",     "relu",
                                              "scale", "sigmoid", "tanh"};
  if (site.block.idx() != 0)
    return false;
  llvm::StringSet<> reached = {getMainOutput(site.getOp())};
  auto readsReached = [&](proto::OpDesc &op) {
    return llvm::any_of(getInputs(op),
                        [&](StringRef name) { return reached.contains(name); });
  };
  for (proto::OpDesc &op :
       llvm::drop_begin(*site.block.mutable_ops(), site.position + 1)) {
    if (!readsReached(op))
      continue;
    if (!rankBlind.contains(op.type()))
      return false;
    if (op.type() != "fetch")
      reached.insert(getMainOutput(op));
  }
  for (proto::BlockDesc &block : llvm::drop_begin(*file.desc.mutable_blocks()))
    if (llvm::any_of(*block.mutable_ops(), readsReached))
      return false;
  return true;
}

LogicalResult ProgramImporter::standIn(const Site &site, StringRef reason) {
  proto::OpDesc &desc = site.getOp();
  Location loc = getLoc(site);
  Names operands = getInputs(desc), results = getOutputs(desc);
  std::string name = desc.type();
  OpSource source;
  if (auto found = file.origins.find(&desc); found != file.origins.end()) {
    const PirOrigin &origin = found->second;
    operands = origin.operands;
    results = origin.results;
    name = origin.getMnemonic();
    source = {std::nullopt,    origin.name,          origin.attributes,
              file.pirVersion, origin.operandGroups, origin.resultGroups};
  } else {
    OpDesc(source.desc.emplace(desc)).removeAttr("op_callstack");
  }

  // Only an op on plain tensors can be written out again.
  bool isWhole = getSubBlocks(desc).empty();
  SmallVector<Value> inputs;
  for (const std::string &operand : operands) {
    Value value = read(operand);
    if (!value && !isArray(operand))
      return fail(loc, "the variable '" + operand +
                           "' is read before anything writes it");
    if (!isArray(operand))
      inputs.push_back(value);
    isWhole &= !isArray(operand);
  }
  auto types = llvm::map_to_vector(results, [&](StringRef result) -> Type {
    RankedTensorType declared = getDeclaredType(result);
    isWhole &= declared != nullptr;
    return declared ? declared
                    : RankedTensorType::get({}, builder.getF32Type());
  });
  auto op =
      OpaqueOp::create(builder, loc, types, inputs, builder.getStringAttr(name),
                       reason.empty() ? nullptr : builder.getStringAttr(reason),
                       isWhole ? source.encode(builder.getContext()) : nullptr);
  for (auto [result, value] : llvm::zip_equal(results, op.getResults()))
    variables[result] = value;
  hasStandIns = true;
  return success();
}

LogicalResult ProgramImporter::importOp(const Site &site) {
  if (std::optional<LogicalResult> done = importControlFlow(site))
    return *done;
  proto::OpDesc &desc = site.getOp();
  auto origin = file.origins.find(&desc);
  bool isPir = origin != file.origins.end();
  StringRef name = isPir ? origin->second.getMnemonic() : desc.type();
  auto importer = getImporters().find(desc.type());
  if (importer == getImporters().end() || (isPir && !origin->second.isKnown))
    return standIn(site, ("the op '" + name + "' is not supported").str());

  Location loc = getLoc(site);
  std::string problem;
  // Before Paddle 2.5 a tensor of shape [1] stood for a scalar. Today's rank
  // counts wherever an op can take it, and the declared one where it cannot.
  for (bool asDeclared : {false, true}) {
    OpReader *current = nullptr;
    auto readOperand = [&](const std::string &variable) {
      Value value = read(variable);
      RankedTensorType declared =
          asDeclared ? getDeclaredType(variable) : nullptr;
      bool wasVector = value && declared && declared.getRank() == 1 &&
                       value.getType() == declared.clone(ArrayRef<int64_t>());
      return wasVector ? current->reshape(value, {1}) : value;
    };
    auto isLast = [&] { return feedsOnlyOutputs(site); };
    OpScope scope = {readOperand, used, name, isLast};
    OpReader reader(GraphBuilder(builder, shapes, loc), OpDesc(desc), scope);
    current = &reader;
    importer->second(reader);
    reader.checkAllRead();
    std::string refusal = reader.getRefusal();
    if (refusal.empty() && !reader.hasFailed()) {
      for (const auto &[variable, value] : reader.getResults())
        variables[variable] = value;
      return success();
    }
    if (problem.empty())
      problem = reader.getError();
    reader.rollBack();
    if (!refusal.empty())
      return standIn(site, refusal);
  }
  // The declared shapes of a stand-in are only hints, so a later mismatch with
  // them proves nothing.
  return hasStandIns ? standIn(site, "") : fail(loc, problem);
}

LogicalResult ProgramImporter::importBlock(proto::BlockDesc &block) {
  for (int position = 0; position < block.ops_size(); ++position) {
    StringRef type = block.ops(position).type();
    if (type != "feed" && type != "fetch" &&
        failed(importOp({block, position})))
      return failure();
  }
  return success();
}
