// Lays an op's operands over the variables that the pattern lists for it.

#include "Generator.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

/// For an op that has neither a name nor a hint.
constexpr std::array<StringLiteral, 22> anyOps = {
    "paddle.reshape",   "paddle.relu",     "paddle.add",    "paddle.transpose",
    "paddle.softmax",   "paddle.scale",    "paddle.matmul", "paddle.conv2d",
    "paddle.unsqueeze", "paddle.slice",    "paddle.sum",    "paddle.concat",
    "paddle.multiply",  "paddle.sigmoid",  "paddle.expand", "paddle.pad",
    "paddle.cast",      "paddle.subtract", "paddle.pool2d", "paddle.flatten",
    "paddle.gather",    "paddle.squeeze"};
constexpr std::array<StringLiteral, 10> anyNodes = {
    "onnx.Relu",    "onnx.Add",      "onnx.Reshape", "onnx.Transpose",
    "onnx.Softmax", "onnx.Sigmoid",  "onnx.MatMul",  "onnx.Mul",
    "onnx.Conv",    "onnx.ReduceSum"};

Draft::Draft(Generator &generator, pdl::OperationOp op, Wish wish)
    : g(generator), name(op.getOpName().value_or("")), wish(std::move(wish)),
      op(op) {
  for (auto [key, variable] :
       llvm::zip_equal(op.getAttributeValueNames(), op.getAttributeValues()))
    if (std::optional<Binding> known = resolve(variable, g.bindings)) {
      settled.insert(cast<StringAttr>(key));
      if (!isAbsent(*known))
        attributes.set(cast<StringAttr>(key), std::get<Attribute>(*known));
    }
  ArrayRef<StringRef> hinted = g.hints.get(op).names;
  if (name.empty() && !hinted.empty())
    name = hinted[g.pick("op", hinted.size())];
  else if (name.empty() && g.pattern.namesOnnx)
    name = anyNodes[g.pick("op", anyNodes.size())];
  else if (name.empty())
    name = anyOps[g.pick("op", anyOps.size())];
  if (auto own = dyn_cast_if_present<StringAttr>(attributes.get("op_type"));
      own && name == "onnx.node") {
    auto domain = dyn_cast_if_present<StringAttr>(attributes.get("domain"));
    name =
        (domain ? domain.getValue() : "com.microsoft").str() + "." + own.str();
    attributes = NamedAttrList(
        dyn_cast_if_present<DictionaryAttr>(attributes.get("attrs")));
  }
  type = StringRef(name).rsplit('.').second;
  isNode = !StringRef(name).starts_with("paddle.");
  for (Operation *user : op->getUsers())
    if (auto result = dyn_cast<pdl::ResultOp>(user))
      results = std::max(results, result.getIndex() + 1);
  if (!op.getTypeValues().empty() &&
      !isa<pdl::RangeType>(op.getTypeValues().front().getType()))
    results = op.getTypeValues().size();
}

static bool isEach(Value variable) {
  pdl::OperationOp source = getSourceOp(variable);
  return source && source.getOpName() == "term.each";
}

void Draft::addSlots(Value variable, unsigned count, unsigned least) {
  pdl::OperationOp source = getSourceOp(variable);
  if (isEach(variable)) {
    for (unsigned i = 0; i < count; ++i)
      slots.push_back({source.getOperandValues().front(), i, source});
    return;
  }
  Binding bound = g.bindings.lookup(variable);
  if (variable.getDefiningOp<pdl::OperandsOp>()) {
    const auto *values = std::get_if<SmallVector<Value>>(&bound);
    for (unsigned i = 0; i < (values ? values->size() : count); ++i)
      slots.push_back(
          {variable, i, {}, false, values ? (*values)[i] : Value()});
    return;
  }
  // A plain variable also matches an input that a node leaves out.
  bool mayGo = g.pattern.optional.contains(variable) ||
               (isNode && !source && size() >= least &&
                !g.hints.get(variable).isGiven && !g.hints.get(variable).shape);
  bool isLeftOut = g.bindings.contains(variable)
                       ? isAbsent(bound)
                       : mayGo && g.pick("left out", 3, size()) == 2;
  if (isLeftOut)
    g.bindings[variable] = Value();
  slots.push_back({variable,
                   0,
                   {},
                   isLeftOut || (source && source.getOpName() == "onnx.none")});
}

void Draft::takes(unsigned least, unsigned most) {
  auto isOpenList = [&](Value variable) {
    return isEach(variable) || (variable.getDefiningOp<pdl::OperandsOp>() &&
                                !g.bindings.contains(variable));
  };
  ValueRange variables = op.getOperandValues();
  unsigned lists = llvm::count_if(variables, isOpenList),
           fixed = variables.size() - lists,
           total = least + g.pick("operands", most - least + 1),
           spare = total > fixed ? total - fixed : 0;
  for (Value variable : variables) {
    unsigned count = 0;
    if (isOpenList(variable))
      count = --lists == 0 ? spare : g.pick("share", spare + 1, lists);
    spare -= count;
    if (isEach(variable)) {
      count = std::max(count, 1U);
      for (Value local : g.pattern.locals.at(getSourceOp(variable)))
        if (size_t listed = g.hints.get(local).elements.size(); listed > 1)
          count = listed;
    }
    addSlots(variable, count, least);
  }
}

bool Draft::isFree(unsigned i) const {
  return has(i) && !slots[i].value && !getSourceOp(slots[i].variable) &&
         !g.bindings.contains(slots[i].variable);
}

void Draft::leaveOut(unsigned i) {
  if (!isFree(i) || g.hints.get(slots[i].variable).isGiven)
    return;
  slots[i].isLeftOut = true;
  if (!isa<pdl::RangeType>(slots[i].variable.getType()))
    g.bindings[slots[i].variable] = Value();
}

bool Draft::leads(unsigned i, unsigned j) const {
  auto rate = [&](unsigned k) {
    if (!has(k))
      return 0U;
    Value variable = slots[k].variable;
    pdl::OperationOp source = getSourceOp(variable);
    if (slots[k].value ||
        g.bindings.contains(source ? source.getResult() : variable))
      return UINT_MAX;
    const Hint &hint = g.hints.get(variable);
    if (source && source.getOpName() == "term.num")
      return 0U;
    return 2 * hint.depth + (hint.isConstant ? 1 : 2);
  };
  return rate(i) > rate(j);
}

Wish Draft::operand(unsigned i, const Wish &wanted) {
  if (!has(i) || hasFailed)
    return wanted;
  Slot &slot = slots[i];
  if (!slot.value && slot.each) {
    // Tensors are new for each operand. Attributes mostly stay, since a
    // constraint is likely to want them equal.
    bool keepsAttributes = g.pick("fresh attributes", 4, i) < 3;
    for (Value local : g.pattern.locals.at(slot.each))
      if (!keepsAttributes || !isa<pdl::AttributeType>(local.getType()))
        if (llvm::none_of(local.getUsers(), [](Operation *user) {
              auto call = dyn_cast<pdl::ApplyNativeConstraintOp>(user);
              return call && call.getName() == "CommonValue";
            }))
          g.bindings.erase(local);
    llvm::SaveAndRestore inside(g.round, uint64_t{slot.item} + 1);
    slot.value = g.build(slot.variable, wanted);
  } else if (!slot.value) {
    slot.value = g.build(slot.variable, wanted, slot.item);
  }
  auto got =
      slot.value ? dyn_cast<RankedTensorType>(slot.value.getType()) : nullptr;
  hasFailed |= !got;
  return got ? Wish{Sizes(got.getShape()), got.getElementType()} : wanted;
}

Sizes Draft::list(unsigned i, const Sizes &wanted) {
  operand(i, {{std::ssize(wanted)}, g.builder.getI64Type(), false, wanted});
  std::optional<HostTensor> got =
      has(i) && slots[i].value ? HostTensor::get(slots[i].value) : std::nullopt;
  return got && !holdsFloats(*got) ? got->getIntegers() : wanted;
}

void Draft::broadcast(const Wish &wanted, unsigned first) {
  unsigned lead = first;
  for (unsigned i = first; i < size(); ++i)
    lead = leads(i, lead) ? i : lead;
  auto buildLead = [&](const Wish &own) { return operand(lead, own); };
  Wish got =
      size() > first + 1 ? g.buildLeader(wanted, buildLead) : buildLead(wanted);
  for (unsigned i = first; i < size(); ++i) {
    if (i != lead) {
      Sizes shape = g.pickBroadcast(got.shape, i);
      operand(i, got.isExact ? got.exactly(shape) : got.as(shape));
    }
  }
}

Operation *Draft::finish() {
  NewOp wanted = {.name = name, .results = results};
  for (auto [i, slot] : llvm::enumerate(slots)) {
    operand(i, wish);
    // An op of several results stands for them all.
    if (slot.value && slot.variable.getDefiningOp<pdl::ResultsOp>() &&
        (type == "Concat" || type == "concat") &&
        !isTerm(getSourceOp(slot.variable)))
      llvm::append_range(wanted.operands,
                         slot.value.getDefiningOp()->getResults());
    else
      wanted.operands.push_back(slot.value);
  }
  if (hasFailed)
    return nullptr;
  fillAttributes();
  wanted.attributes = attributes;
  for (Value variable : op.getOperandValues())
    if (variable.getDefiningOp<pdl::OperandsOp>()) {
      SmallVector<Value> values;
      for (const Slot &slot : slots)
        if (slot.variable == variable)
          values.push_back(slot.value);
      g.bindings[variable] = values;
    }
  Operation *made = g.create(wanted);
  for (auto [key, variable] :
       llvm::zip_equal(op.getAttributeValueNames(), op.getAttributeValues()))
    if (made && !resolve(variable, g.bindings))
      g.bindings[variable] = getAttrOrDefault(made, cast<StringAttr>(key));
  return made;
}

Sizes paddle::fitRank(Draft &draft, Sizes shape, size_t least, size_t most) {
  shape = Sizes(ArrayRef(shape).take_back(most));
  while (shape.size() < least)
    shape.insert(shape.begin(), draft.g.pickSize("more", shape.size()));
  return shape;
}

int64_t paddle::pickAxis(Draft &draft, size_t rank, StringRef about) {
  auto count = static_cast<int64_t>(std::max<size_t>(rank, 1));
  int64_t axis = -1 - static_cast<int64_t>(draft.g.pick(about, count));
  return draft.g.pick(about, 2, 1) == 0 ? axis : axis + count;
}

size_t paddle::resolve(int64_t axis, size_t rank) {
  auto resolved =
      static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
  return resolved < rank ? resolved : 0;
}
