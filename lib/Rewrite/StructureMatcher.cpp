// Matches the parts of a pattern that can be laid over the IR in several ways:
// lists of operands, alternatives, and ops that do not lead to the root.

#include "Matcher.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::paddle;

/// How many ops after an anchor are searched for the top of a branch.
constexpr size_t maxCandidates = 4096;

static bool isNamed(pdl::OperationOp op, StringRef name) {
  return op && op.getOpName() == name;
}

/// A range variable or a `ForEach`.
static bool takesList(Value variable) {
  pdl::OperationOp source = getSourceOp(variable);
  return source ? isNamed(source, "term.each")
                : isa<pdl::RangeType>(variable.getType());
}

bool Matcher::isFlexible(Value variable) const {
  return takesList(variable) || pattern.optional.contains(variable) ||
         isNamed(getSourceOp(variable), "onnx.none");
}

/// The operands at the front that are all results of one op, if it has several.
static size_t countWholeResults(ArrayRef<Value> operands) {
  Operation *op = operands.empty() ? nullptr : operands.front().getDefiningOp();
  return op && op->getNumResults() > 1 &&
                 llvm::equal(op->getResults(),
                             operands.take_front(op->getNumResults()))
             ? op->getNumResults()
             : 0;
}

bool Matcher::matchInputs(pdl::OperationOp expected, Operation *op, Next next) {
  SmallVector<Value> operands(op->getOperands());
  ValueRange wanted = expected.getOperandValues();
  if (matchOperands(wanted, operands, next) ||
      (op->hasTrait<OpTrait::IsCommutative>() && operands.size() == 2 &&
       operands[0] != operands[1] &&
       matchOperands(wanted, {operands[1], operands[0]}, next)))
    return true;
  if (reach == 0 || !hasExpectedName(expected, op) ||
      llvm::any_of(wanted, [&](Value one) { return isFlexible(one); }))
    return false;
  while (operands.size() > wanted.size() && !onnx::isGiven(operands.back()))
    operands.pop_back();
  size_t common = std::min(wanted.size(), operands.size());
  return wanted.size() != operands.size() &&
         tolerate(
             1,
             [&] {
               return llvm::formatv("{0} has {1} operands, not {2}",
                                    op->getName(), operands.size(),
                                    wanted.size())
                   .str();
             },
             [&] {
               return matchOperands(wanted.take_front(common),
                                    ArrayRef(operands).take_front(common),
                                    next);
             });
}

bool Matcher::matchOperands(ValueRange expected, ArrayRef<Value> operands,
                            Next next) {
  // A pattern need not mention the inputs that a node leaves out at its end.
  if (expected.empty())
    return llvm::none_of(operands, onnx::isGiven) && next();
  Value first = expected.front();
  auto after = [&](size_t count) {
    return [=, this] {
      return matchOperands(expected.drop_front(), operands.drop_front(count),
                           next);
    };
  };
  if (takesList(first)) {
    // The longest comes first, so that a range at the end takes all the rest.
    size_t needed = llvm::count_if(
        expected.drop_front(), [&](Value other) { return !isFlexible(other); });
    for (size_t count = operands.size() + 1; count-- > needed;)
      if (matchRange(first, operands.take_front(count - needed),
                     after(count - needed)))
        return true;
    return false;
  }
  bool isLeftOut = operands.empty() || !onnx::isGiven(operands.front());
  if (isLeftOut && pattern.optional.contains(first))
    return bind(first, Value(), after(operands.empty() ? 0 : 1));
  if (operands.empty())
    return isNamed(getSourceOp(first), "onnx.none") && after(0)();
  if (size_t count =
          first.getDefiningOp<pdl::ResultsOp>() && !isTerm(getSourceOp(first))
              ? countWholeResults(operands)
              : 0;
      count > 0 && matchValue(first, operands.front(), after(count)))
    return true;
  return matchValue(first, operands.front(), after(1));
}

bool Matcher::matchRange(Value expected, ArrayRef<Value> operands, Next next) {
  if (pdl::OperationOp each = getSourceOp(expected)) {
    SmallVector<Repeated> found(pattern.locals.at(each).size());
    return !operands.empty() && matchEach(each, operands, found, next);
  }
  auto range = expected.getDefiningOp<pdl::OperandsOp>();
  return bind(expected, SmallVector<Value>(operands), [&] {
    return range && range.getValueType()
               ? matchTypes(range.getValueType(),
                            ValueRange(operands).getTypes(), next)
               : next();
  });
}

/// After each operand, what its locals were bound to moves into `found`, so
/// that the next operand binds them anew. At the end they are bound to the
/// lists.
bool Matcher::matchEach(pdl::OperationOp each, ArrayRef<Value> operands,
                        MutableArrayRef<Repeated> found, Next next) {
  ArrayRef<Value> locals = pattern.locals.at(each);
  if (operands.empty()) {
    for (auto [local, list] : llvm::zip_equal(locals, found))
      bindings[local] = std::make_shared<const Repeated>(list);
    if (next())
      return true;
    for (Value local : locals)
      bindings.erase(local);
    return false;
  }
  return matchValue(each.getOperandValues().front(), operands.front(), [&] {
    for (auto [local, list] : llvm::zip_equal(locals, found)) {
      list.push_back(bindings.lookup(local));
      bindings.erase(local);
    }
    if (matchEach(each, operands.drop_front(), found, next))
      return true;
    for (auto [local, list] : llvm::zip_equal(locals, found)) {
      if (!std::holds_alternative<Unmatched>(list.back()))
        bindings[local] = list.back();
      list.pop_back();
    }
    return false;
  });
}

bool Matcher::matchEither(pdl::OperationOp either, Value value, Next next) {
  int64_t position = 0;
  auto recordChoice = [&] {
    return either.getAttributeValues().empty()
               ? next()
               : bind(either.getAttributeValues().front(),
                      toAttribute(position, value.getContext()), next,
                      "alternative");
  };
  for (Value alternative : either.getOperandValues()) {
    if (matchValue(alternative, value, recordChoice))
      return true;
    ++position;
  }
  return false;
}

/// The ops in `block` that are at most `depth` uses away from `value`. Each
/// value's users come in the order in which they were made.
static SmallVector<Operation *> findUsers(ArrayRef<Value> values,
                                          unsigned depth, Block *block) {
  llvm::SmallSetVector<Operation *, 16> found;
  auto addUsers = [&](auto &&latestFirst) {
    auto users = llvm::to_vector(latestFirst);
    for (Operation *user : llvm::reverse(users))
      if (user->getBlock() == block)
        found.insert(user);
  };
  for (Value value : values)
    addUsers(value.getUsers());
  for (size_t next = 0; --depth > 0;)
    for (size_t end = found.size(); next < end && found.size() < maxCandidates;
         ++next)
      addUsers(found[next]->getUsers());
  return found.takeVector();
}

bool Matcher::matchBranches(ArrayRef<Branch> branches, Block *block,
                            Next next) {
  if (branches.empty())
    return next();
  pdl::OperationOp top = branches.front().top;
  auto rest = [&] { return matchBranches(branches.drop_front(), block, next); };
  // Exporters repeat constants, so one of those is the last resort.
  SmallVector<Value> anchor;
  unsigned depth = 0;
  for (auto [variable, distance] : branches.front().anchors) {
    SmallVector<Value> values;
    appendValues(bindings.lookup(variable), values);
    if (!values.empty() && (anchor.empty() || HostTensor::get(anchor.front())))
      std::tie(anchor, depth) = std::pair(values, distance);
  }
  auto isTaken = [&](Operation *op) {
    return llvm::any_of(bindings, [&](const auto &entry) {
      return isa<pdl::OperationType>(entry.first.getType()) &&
             (entry.second == Binding(op) ||
              entry.second == Binding(Value(op->getResult(0))));
    });
  };
  if (!anchor.empty())
    for (Operation *op : findUsers(anchor, depth, block))
      if (!op->use_empty() && !isTaken(op) && matchRoot(top, op, rest))
        return true;
  return isLenient && tolerate(
                          3,
                          [&] {
                            return "nothing nearby matches the op at " +
                                   describe(top.getLoc());
                          },
                          rest);
}
