// A sub-block reads and writes the variables around it. What it writes becomes
// the results of a `paddle.if` or the values of a `paddle.while`.

#include "ProgramImporter.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::paddle;
using Names = std::vector<std::string>;

static Names getSlot(llvm::Expected<Names> slot) {
  return llvm::expectedToOptional(std::move(slot)).value_or(Names());
}

/// Whether a variable has no value, or the one that dynamic-to-static gives to
/// a variable that only some path assigns.
static bool isUndefined(Value value) {
  if (!value)
    return true;
  while (auto copy = value.getDefiningOp<AssignOp>())
    value = copy.getX();
  std::optional<HostTensor> known = HostTensor::get(value);
  return known && known->size() == 1 &&
         llvm::is_contained({1.77113e+279, static_cast<double>(1.77113e+27F)},
                            known->getReal(0));
}

/// What a variable holds on a path that does not assign it.
static Value buildPlaceholder(GraphBuilder &g, Type like, bool isList) {
  auto type = cast<RankedTensorType>(like);
  SmallVector<int64_t> shape(type.getShape());
  std::ranges::replace(shape, ShapedType::kDynamic, 0);
  if (isList)
    shape.front() = 0;
  return g.create<ExpandOp>(
      {g.full({}, type.getElementType(), {}), g.integers(shape)});
}

static bool hasOneElement(Type type) {
  auto shaped = cast<ShapedType>(type);
  return shaped.hasStaticShape() && shaped.getNumElements() == 1;
}

/// Old files mix scalars with tensors of shape [1].
static Value matchScalar(GraphBuilder &g, Value value, Type like) {
  if (!value || !like || !hasOneElement(value.getType()) ||
      !hasOneElement(like) ||
      getRank(value) == cast<ShapedType>(like).getRank())
    return value;
  return g.reshape(value, cast<ShapedType>(like).getShape());
}

proto::BlockDesc *ProgramImporter::getSubBlock(const Site &site,
                                               StringRef attribute) {
  auto block = OpDesc(site.getOp()).getAttr<OpDesc::Block>(attribute);
  if (block)
    return file.desc.mutable_blocks(block->index);
  (void)fail(getLoc(site), llvm::toString(block.takeError()));
  return nullptr;
}

Names ProgramImporter::findWritten(proto::BlockDesc &block) {
  llvm::StringSet<> skipped;
  for (const proto::VarDesc &variable : block.vars())
    skipped.insert_range(Names{variable.name(), getTableName(variable.name())});
  Names written;
  for (proto::OpDesc &op : *block.mutable_ops()) {
    Names names;
    for (int32_t inner : getSubBlocks(op))
      llvm::append_range(names, findWritten(*file.desc.mutable_blocks(inner)));
    if (getSubBlocks(op).empty()) {
      for (const std::string &name : getOutputs(op)) {
        names.push_back(name);
        if (isArray(name))
          names.push_back(getTableName(name));
      }
    }
    for (const std::string &name : names)
      if (skipped.insert(name).second)
        written.push_back(name);
  }
  return written;
}

Value ProgramImporter::readCondition(GraphBuilder &g, const Site &site,
                                     StringRef slot) {
  Names names = getSlot(OpDesc(site.getOp()).getInput(slot));
  Value value = names.size() == 1 ? read(names.front()) : Value();
  return value ? value
               : g.fail(site.getOp().type() +
                        " needs one value in its input '" + slot + "'");
}

void ProgramImporter::importAlias(const Site &site) {
  SmallVector<std::pair<std::string, Value>> bindings;
  Names targets = getOutputs(site.getOp()), sources = getInputs(site.getOp());
  for (auto [to, from] : llvm::zip(targets, sources)) {
    bindings.emplace_back(to, read(from));
    if (isArray(from))
      bindings.emplace_back(getTableName(to), read(getTableName(from)));
  }
  for (const auto &[name, value] : bindings)
    variables[name] = value;
}

void ProgramImporter::importBranches(
    GraphBuilder &g, Value condition, const Names &written,
    std::pair<const void *, size_t> key,
    ArrayRef<function_ref<LogicalResult()>> arms) {
  // A trial finds the type that each variable gets on whichever arm assigns it.
  auto [entry, isNew] = branchTypes.try_emplace(key, written.size());
  SmallVector<Type> &types = entry->second;
  Variables before = variables;
  for (function_ref<LogicalResult()> arm : arms.take_front(isNew ? 2 : 0)) {
    Region trial;
    g.fill(trial.emplaceBlock(), [&] {
      if (failed(arm()))
        g.fail("a branch cannot be imported");
      for (auto [type, name] : llvm::zip_equal(types, written))
        if (Value value = read(name); !type && !isUndefined(value))
          type = value.getType();
      return SmallVector<Value>();
    });
    shapes.forget(trial);
    variables = before;
  }
  if (llvm::any_of(types, llvm::IsaAndPresentPred<UnrankedTensorType>))
    g.fail("a branch must give tensors of known rank");

  auto build = [&](function_ref<LogicalResult()> arm) {
    SmallVector<Value> values;
    if (failed(arm()))
      g.fail("a branch cannot be imported");
    for (auto [type, name] : llvm::zip_equal(types, written))
      if (type)
        values.push_back(
            isUndefined(read(name))
                ? buildPlaceholder(
                      g, type, isArray(name) || !declarations.contains(name))
                : matchScalar(g, read(name), type));
    variables = before;
    return values;
  };
  SmallVector<Value> results = buildIf(
      g, condition, [&] { return build(arms[0]); },
      [&] { return build(arms[1]); });
  if (g.hasFailed())
    return;
  const Value *next = results.begin();
  for (auto [type, name] : llvm::zip_equal(types, written))
    if (type)
      variables[name] = *next++;
}

void ProgramImporter::importConditionalBlock(GraphBuilder &g,
                                             const Site &site) {
  OpDesc op(site.getOp());
  bool isPir = op.getType() == ifOpType;
  proto::BlockDesc *then = getSubBlock(site, isPir ? "then" : "sub_block"),
                   *otherwise = isPir ? getSubBlock(site, "else") : nullptr;
  if (error)
    return;
  Expr condition = Expr(g, g.full({}, builder.getI1Type(), {.integer = 1}));
  if (isPir || llvm::expectedToOptional(op.getAttr<bool>("is_scalar_condition"))
                   .value_or(false))
    condition = condition.like({g, readCondition(g, site, "Cond")});
  else
    for (const std::string &name : getSlot(op.getInput("Input")))
      condition = condition & (0 < Expr(g, read(name)).count());

  Names written = findWritten(*then);
  if (otherwise)
    llvm::copy_if(
        findWritten(*otherwise), std::back_inserter(written),
        [&](StringRef name) { return !llvm::is_contained(written, name); });
  importBranches(
      g, condition, written, {&site.getOp(), 0},
      {[&] { return importBlock(*then); },
       [&] { return otherwise ? importBlock(*otherwise) : success(); }});
}

void ProgramImporter::importSelectInput(GraphBuilder &g, const Site &site) {
  Names choices = getSlot(OpDesc(site.getOp()).getInput("X")),
        written = getOutputs(site.getOp());
  if (choices.empty() || choices.size() > 64 || written.size() != 1)
    return (void)g.fail("select_input needs 1 to 64 choices and one output");
  if (isArray(choices.front()))
    written.push_back(getTableName(written.front()));
  Expr mask(g, readCondition(g, site, "Mask"));
  auto choose = [&](auto &self, size_t position) -> LogicalResult {
    auto take = [&] {
      variables[written.front()] = read(choices[position]);
      if (written.size() > 1)
        variables[written.back()] = read(getTableName(choices[position]));
      return success();
    };
    if (position + 1 == choices.size())
      return take();
    importBranches(g, equal(mask, static_cast<double>(position)), written,
                   {&site.getOp(), position},
                   {take, [&] { return self(self, position + 1); }});
    return failure(g.hasFailed());
  };
  (void)choose(choose, 0);
}

void ProgramImporter::importWhile(GraphBuilder &g, const Site &site) {
  proto::BlockDesc *block = getSubBlock(site, "sub_block");
  Value condition = readCondition(g, site, "Condition");
  if (!block)
    return;
  Names written = findWritten(*block), carried;
  auto runBody = [&] {
    if (failed(importBlock(*block)))
      g.fail("a loop cannot be imported");
  };
  // A trial turn finds the type of what only the loop assigns, or what starts
  // as a scalar that stands for any shape.
  auto isOpen = [&](const std::string &name) {
    Value value = read(name);
    RankedTensorType declared = getDeclaredType(name);
    return isUndefined(value) || (declared && hasOneElement(value.getType()) &&
                                  !joinTypes(value.getType(), declared));
  };
  if (llvm::any_of(written, isOpen)) {
    Variables before = variables;
    SmallVector<Type> types;
    Region trial;
    g.fill(trial.emplaceBlock(), [&] {
      runBody();
      for (const std::string &name : written)
        types.push_back(isUndefined(read(name)) ? Type()
                                                : read(name).getType());
      return SmallVector<Value>();
    });
    shapes.forget(trial);
    variables = before;
    for (auto [found, name] : llvm::zip(types, written)) {
      auto type = dyn_cast_if_present<RankedTensorType>(found);
      if (type && isUndefined(read(name)))
        variables[name] = buildPlaceholder(
            g, type, isArray(name) || !declarations.contains(name));
      else if (type && isOpen(name))
        variables[name] = g.reshape(g.cast(read(name), type.getElementType()),
                                    SmallVector<int64_t>(type.getRank(), 1));
    }
  }

  SmallVector<Value> inits;
  for (const std::string &name : written) {
    if (!isUndefined(read(name))) {
      carried.push_back(name);
      inits.push_back(read(name));
    }
  }
  Variables before = variables;
  SmallVector<Value> results =
      buildWhile(g, condition, inits, [&](ValueRange arguments) {
        for (auto [name, argument] : llvm::zip_equal(carried, arguments))
          variables[name] = argument;
        runBody();
        SmallVector<Value> next = {readCondition(g, site, "Condition")};
        for (auto [name, argument] : llvm::zip_equal(carried, arguments))
          next.push_back(matchScalar(g, read(name), argument.getType()));
        variables = before;
        return next;
      });
  for (auto [name, result] : llvm::zip(carried, results))
    variables[name] = result;
}

std::optional<LogicalResult>
ProgramImporter::importControlFlow(const Site &site) {
  StringRef type = site.getOp().type();
  if (type == aliasOpType ||
      (type == "assign" &&
       llvm::any_of(getInputs(site.getOp()),
                    [&](StringRef name) { return isArray(name); }))) {
    importAlias(site);
    return success();
  }
  auto import =
      llvm::StringSwitch<void (ProgramImporter::*)(GraphBuilder &,
                                                   const Site &)>(type)
          .Cases({"conditional_block", "conditional_block_infer", ifOpType},
                 &ProgramImporter::importConditionalBlock)
          .Case("select_input", &ProgramImporter::importSelectInput)
          .Case("while", &ProgramImporter::importWhile)
          .Default(nullptr);
  if (!import)
    return std::nullopt;
  GraphBuilder g(builder, shapes, getLoc(site));
  (this->*import)(g, site);
  return g.hasFailed() ? fail(g.getLoc(), g.getError())
                       : failure(error.has_value());
}
