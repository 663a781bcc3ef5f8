// Prints a ProgramDesc, in which branches and loops assign to variables.

#include "Program.h"
#include "Writers.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::paddle;
using Names = std::vector<std::string>;
using proto::BlockDesc;
using proto::VarType;

namespace {
class DescWriter {
public:
  explicit DescWriter(const WeightTable &weights) : names(weights.names) {}

  void write(func::FuncOp function, const WeightTable &weights);
  proto::ProgramDesc program;

private:
  BlockDesc &addBlock(int32_t parent);
  std::string makeName();
  std::string declare(BlockDesc &block, Type type, std::string name = "");
  std::string declareScopes(BlockDesc &block);
  Names getNames(ValueRange values);
  Names getCaptured(Region &region);
  /// Writes `region` as a sub-block that ends by assigning to `targets`.
  OpDesc::Block writeRegion(Region &region, BlockDesc &parent,
                            const Names &targets);
  void writeOp(OpaqueOp op, BlockDesc &block);
  void writeOp(IfOp op, BlockDesc &block);
  void writeOp(WhileOp op, BlockDesc &block);
  void writeOps(Block &ops, BlockDesc &block);

  DenseMap<Value, std::string> names;
  llvm::StringSet<> taken;
  int64_t temporaries = 0;
};
} // namespace

static proto::VarDesc &addVariable(BlockDesc &block, StringRef name,
                                   VarType::Type kind) {
  proto::VarDesc &variable = *block.add_vars();
  variable.set_name(name.str());
  variable.mutable_type()->set_type(kind);
  return variable;
}

static OpDesc addOp(BlockDesc &block, StringRef type, const Names &x,
                    const Names &out) {
  OpDesc op(*block.add_ops());
  op.setType(type);
  if (!x.empty())
    op.setInput("X", x);
  op.setOutput("Out", out);
  return op;
}

BlockDesc &DescWriter::addBlock(int32_t parent) {
  BlockDesc &block = *program.add_blocks();
  block.set_idx(program.blocks_size() - 1);
  block.set_parent_idx(parent);
  return block;
}

std::string DescWriter::makeName() {
  while (true)
    if (std::string name = "tmp_" + std::to_string(temporaries++);
        !taken.contains(name))
      return name;
}

std::string DescWriter::declare(BlockDesc &block, Type type, std::string name) {
  if (name.empty())
    name = makeName();
  *addVariable(block, name, VarType::DENSE_TENSOR)
       .mutable_type()
       ->mutable_dense_tensor()
       ->mutable_tensor() = describeTensor(cast<RankedTensorType>(type));
  return name;
}

std::string DescWriter::declareScopes(BlockDesc &block) {
  return addVariable(block, makeName(), VarType::STEP_SCOPES).name();
}

Names DescWriter::getNames(ValueRange values) {
  Names result;
  for (Value value : values)
    result.push_back(names.lookup(value));
  return result;
}

/// Paddle frees a variable after the last op that lists it.
Names DescWriter::getCaptured(Region &region) {
  llvm::SetVector<Value> values;
  getUsedValuesDefinedAbove(region, values);
  region.walk([&](Operation *op) {
    if (isa<ParameterOp>(op) || op->hasTrait<OpTrait::ConstantLike>())
      values.insert(op->getResult(0));
  });
  return getNames(values.getArrayRef());
}

OpDesc::Block DescWriter::writeRegion(Region &region, BlockDesc &parent,
                                      const Names &targets) {
  BlockDesc &block = addBlock(parent.idx());
  writeOps(region.front(), block);
  Names sources = getNames(region.front().back().getOperands());
  for (auto [source, target] : llvm::zip_equal(sources, targets))
    addOp(block, "assign", {source}, {target});
  return {block.idx()};
}

SmallVector<std::pair<unsigned, unsigned>>
paddle::findInPlaceResults(Operation *opaque) {
  std::optional<OpSource> source = OpSource::decode(opaque);
  if (!source || opaque->getNumOperands() == 0 || opaque->getNumResults() == 0)
    return {};
  if (!source->desc)
    return SmallVector<std::pair<unsigned, unsigned>>(
        StringRef(source->name).ends_with("_") ? 1 : 0, {0, 0});
  SmallVector<std::pair<unsigned, unsigned>> pairs;
  Names inputs = getInputs(*source->desc);
  for (auto [result, name] : llvm::enumerate(getOutputs(*source->desc)))
    if (auto found = llvm::find(inputs, name);
        !name.empty() && found != inputs.end())
      pairs.emplace_back(result, found - inputs.begin());
  return pairs;
}

static bool isInPlace(Value value) {
  return llvm::is_contained(
      llvm::make_first_range(findInPlaceResults(value.getDefiningOp())),
      cast<OpResult>(value).getResultNumber());
}

void DescWriter::writeOp(OpaqueOp op, BlockDesc &block) {
  proto::OpDesc desc =
      OpSource::decode(op).value_or(OpSource()).desc.value_or(proto::OpDesc());
  unsigned next = 0;
  forEachInput(desc, [&](std::string &name) {
    name = names.lookup(op.getOperand(next++));
  });
  for (auto [result, operand] : findInPlaceResults(op))
    names[op.getResult(result)] = names.lookup(op.getOperand(operand));
  next = 0;
  forEachOutput(desc, [&](std::string &name) {
    Value result = op.getResult(next++);
    name = names.lookup(result);
    if (!isInPlace(result))
      name = names[result] = declare(block, result.getType(), name);
  });
  // Paddle requires that these statistics are updated in place.
  if (OpDesc norm(desc); desc.type() == "batch_norm")
    for (const std::string &slot : Names{"Mean", "Variance"})
      if (auto variables = llvm::expectedToOptional(norm.getInput(slot)))
        norm.setOutput(slot + "Out", *variables);
  *block.add_ops() = std::move(desc);
}

void DescWriter::writeOp(IfOp op, BlockDesc &block) {
  RankedTensorType type = op.getCondition().getType();
  Type i32 = IntegerType::get(op.getContext(), 32);
  std::string condition = names.lookup(op.getCondition()),
              opposite = declare(block, type),
              mask = declare(block, type.clone(i32));
  addOp(block, "logical_not", {condition}, {opposite});
  std::array<Names, 2> results;
  for (auto [region, targets, guard] : llvm::zip_equal(
           op->getRegions(), results, std::array{condition, opposite})) {
    for (Type result : op.getResultTypes())
      targets.push_back(declare(block, result));
    OpDesc::Block inner = writeRegion(region, block, targets);
    OpDesc branch = addOp(block, "conditional_block", {}, targets);
    branch.setInput("Cond", guard);
    branch.setInput("Input", getCaptured(region));
    branch.setOutput("Scope", declareScopes(block));
    branch.setAttr("sub_block", inner);
    branch.setAttr("is_scalar_condition", true);
  }
  OpDesc cast = addOp(block, "cast", {condition}, {mask});
  cast.setAttr("in_dtype", int32_t{VarType::BOOL});
  cast.setAttr("out_dtype", int32_t{VarType::INT32});
  for (auto [result, then, otherwise] :
       llvm::zip_equal(op.getResults(), results[0], results[1])) {
    names[result] = declare(block, result.getType());
    addOp(block, "select_input", {otherwise, then}, {names[result]})
        .setInput("Mask", mask);
  }
}

/// The loop's operands are copies that nothing else reads.
void DescWriter::writeOp(WhileOp op, BlockDesc &block) {
  Names carried = getNames(op.getOperands()),
        read = getCaptured(op.getBodyRegion());
  for (auto [name, argument, result] :
       llvm::zip_equal(llvm::drop_begin(carried), op.getBody()->getArguments(),
                       op.getResults())) {
    names[argument] = name;
    names[result] = name;
    read.push_back(name);
  }
  OpDesc::Block body = writeRegion(op.getBodyRegion(), block, carried);
  OpDesc loop = addOp(block, "while", {}, carried);
  loop.setInput("X", read);
  loop.setInput("Condition", carried.front());
  loop.setOutput("StepScopes", declareScopes(block));
  loop.setAttr("sub_block", body);
  loop.setAttr("is_test", true);
}

void DescWriter::writeOps(Block &ops, BlockDesc &block) {
  for (Operation &next : ops)
    llvm::TypeSwitch<Operation *>(&next).Case<OpaqueOp, IfOp, WhileOp>(
        [&](auto op) { writeOp(op, block); });
}

void DescWriter::write(func::FuncOp function, const WeightTable &weights) {
  program.mutable_version()->set_version(0);
  BlockDesc &block = addBlock(-1);
  addVariable(block, "feed", VarType::FEED_MINIBATCH).set_persistable(true);
  addVariable(block, "fetch", VarType::FETCH_LIST).set_persistable(true);
  for (const auto &[name, type] : weights.types) {
    taken.insert(declare(block, type, name));
    block.mutable_vars()->rbegin()->set_persistable(true);
  }
  for (BlockArgument input : function.getArguments()) {
    std::string name = getInputName(function, input.getArgNumber());
    taken.insert(names[input] = declare(block, input.getType(), name));
    block.mutable_vars()->rbegin()->set_need_check_feed(true);
    addOp(block, "feed", {"feed"}, {name})
        .setAttr("col", static_cast<int32_t>(input.getArgNumber()));
  }
  OperandRange outputs = function.front().getTerminator()->getOperands();
  llvm::StringSet<> defined = taken;
  for (auto [i, output] : llvm::enumerate(outputs)) {
    std::string name = getOutputName(function, i);
    taken.insert(name);
    if (output.getDefiningOp<OpaqueOp>() && !isInPlace(output) &&
        names.try_emplace(output, name).second)
      defined.insert(name);
  }
  writeOps(function.front(), block);
  for (auto [i, output] : llvm::enumerate(outputs))
    if (std::string name = getOutputName(function, i);
        defined.insert(name).second)
      addOp(block, "assign", {names.lookup(output)},
            {declare(block, output.getType(), name)});
  for (unsigned i = 0; i < outputs.size(); ++i)
    addOp(block, "fetch", {getOutputName(function, i)}, {"fetch"})
        .setAttr("col", static_cast<int32_t>(i));
}

void paddle::writeProgramDesc(func::FuncOp function, const WeightTable &weights,
                              raw_ostream &stream) {
  DescWriter writer(weights);
  writer.write(function, weights);
  stream << writer.program.SerializeAsString();
}
