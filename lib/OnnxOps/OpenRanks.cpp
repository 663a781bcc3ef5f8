// Tensors whose rank only run time decides. Compiled code needs every rank.
//
// PyTorch writes `x.squeeze(-1)` of an open size as an If whose branches differ
// in rank. Such an If is "open". It takes in the ops that use its results, one
// after the other, with a copy in each branch:
//
//   s = If(n == 1) { Squeeze(x) }        y = If(n == 1) { Reshape(Squeeze(x)) }
//       else       { x }            =>       else       { Reshape(x) }
//   y = Reshape(s)
//
// That ends in one of three ways:
// - The results agree again, and the If converts like any other.
// - An op takes only one of the two ranks. The If then becomes that branch, and
//   a run-time check of its condition.
// - The results are outputs. Their declared ranks choose a branch likewise.
//
// An If that gives sequences is open too, until all their readers are inside.

#include "Converter.h"
#include "Sequences.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// Open Ifs within open Ifs multiply the copies.
constexpr int64_t maxAbsorbed = 20000;
constexpr size_t maxSqueezedOpenAxes = 4;
constexpr int64_t maxInferredRank = 8;

constexpr StringLiteral openReason = "its branches give ";

static std::string describeOtherRank() {
  return ("the model was compiled for another rank of this tensor" +
          needsShapesHint)
      .str();
}

static bool isOpen(Operation *op) {
  return op && getRefusal(op).starts_with(openReason);
}

static std::array<Block *, 2> getBranches(Operation *op) {
  return {&getGraph(op, "then_branch")->front(),
          &getGraph(op, "else_branch")->front()};
}

static bool isWellFormed(Operation *op) {
  return op->getNumOperands() == 1 && op->getNumRegions() == 2 &&
         getGraph(op, "then_branch") && getGraph(op, "else_branch") &&
         llvm::all_of(getBranches(op), [&](Block *branch) {
           return branch->getNumArguments() == 0 &&
                  branch->back().getNumOperands() == op->getNumResults();
         });
}

/// Null unless conversion has given the value its type.
static RankedTensorType getSettledType(Value value) {
  return isOpen(value.getDefiningOp())
             ? nullptr
             : dyn_cast<RankedTensorType>(value.getType());
}

static Value getYielded(Block *branch, OpResult result) {
  return branch->back().getOperand(result.getResultNumber());
}

static bool differsInRank(OpResult result) {
  auto [a, b] = getBranches(result.getOwner());
  RankedTensorType x = getSettledType(getYielded(a, result)),
                   y = getSettledType(getYielded(b, result));
  return !x || !y || x.getRank() != y.getRank();
}

/// Such a result tells of the rank, and later ops may need it as a constant.
static bool differsAsSizes(OpResult result, ShapeAnalysis &shapes) {
  auto [a, b] = getBranches(result.getOwner());
  Value x = getYielded(a, result), y = getYielded(b, result);
  if (!ShapeAnalysis::hasElements(x) || !ShapeAnalysis::hasElements(y))
    return false;
  Shape first = shapes.getElements(x), second = shapes.getElements(y);
  return first.size() != second.size() ||
         llvm::any_of(llvm::zip_equal(first, second), [](auto pair) {
           auto [one, other] = pair;
           return one != other && one.isConstant() && other.isConstant();
         });
}

static Operation *leaveOpen(Operation *op) {
  bool givesSequences = llvm::any_of(
      getBranches(op)[0]->back().getOperandTypes(), llvm::IsaPred<NoneType>);
  refuse(op, openReason + (givesSequences ? Twine("sequences")
                                          : "tensors that differ in rank" +
                                                needsShapesHint));
  if (!givesSequences)
    wantConstant(op->getOperand(0));
  return op->getNextNode();
}

static Operation *createIf(OpBuilder builder, Location loc, Value condition,
                           TypeRange results) {
  return onnx::NodeOp::create(
      builder, loc, results, condition, builder.getStringAttr("If"), nullptr,
      nullptr, builder.getStrArrayAttr({"then_branch", "else_branch"}), 2);
}

bool from_onnx::isOpenSqueeze(Operation *op) {
  if (onnx::getOpType(op) != "Squeeze" || isa<onnx::NodeOp>(op) ||
      op->hasAttr("axes") || onnx::isGiven(op->getOperand(1)))
    return false;
  auto type = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  return type && !type.hasStaticShape() &&
         type.getNumDynamicDims() <= maxSqueezedOpenAxes &&
         !llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
}

/// An If for each open size from `axis` on.
static Value buildSqueezes(const Expr &x, int64_t axis, Ints dropped) {
  for (; axis < x.rank() && x.size(axis).getLiteral(); ++axis)
    if (x.size(axis).getLiteral() == 1.0)
      dropped.push_back(axis);
  if (axis == x.rank())
    return x.squeeze(dropped);
  GraphBuilder &b = x.getBuilder();
  Value isOne = equal(x.size(axis), 1);
  Operation *op = createIf(b.getBuilder(), b.getLoc(), isOne,
                           UnrankedTensorType::get(x.type()));
  dropped.push_back(axis);
  for (Region &region : op->getRegions()) {
    OpBuilder::InsertionGuard guard(b.getBuilder());
    b.getBuilder().createBlock(&region);
    onnx::YieldOp::create(b.getBuilder(), b.getLoc(),
                          buildSqueezes(x, axis + 1, dropped));
    llvm::erase(dropped, axis);
  }
  return op->getResult(0);
}

Operation *Converter::splitSqueeze(Operation *op) {
  OpBuilder builder(op);
  GraphBuilder b(builder, shapes, op->getLoc());
  Value result = buildSqueezes({b, op->getOperand(0)}, 0, {});
  if (isa<RankedTensorType>(op->getResult(0).getType()))
    result.setType(op->getResult(0).getType());
  op->getResult(0).replaceAllUsesWith(result);
  erase(op);
  return result.getDefiningOp();
}

std::string Converter::convertBranch(Operation *first) {
  Block *branch = first->getBlock();
  std::string error;
  if (convertFrom(first, error))
    return "in its subgraph, " + error;
  branch->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (getRefusal(op).empty())
      return WalkResult::advance();
    if (isOpen(op) || makesSequence(op))
      return WalkResult::skip();
    error = ("of the " + onnx::getOpType(op) + " in its subgraph, " +
             getRefusal(op))
                .str();
    return WalkResult::interrupt();
  });
  return error;
}

/// The first op of the block that reads a result, or that holds such an op.
static Operation *findFirstUser(Operation *op) {
  Operation *first = &op->getBlock()->back();
  for (Operation *nested : op->getUsers())
    if (Operation *user = op->getBlock()->findAncestorOpInBlock(*nested);
        user->isBeforeInBlock(first))
      first = user;
  return first;
}

Operation *Converter::convertBranches(Operation *op) {
  Operation *next = op->getNextNode();
  if (!isWellFormed(op)) {
    convert(op);
    return next;
  }
  bool wasOpen = isOpen(op);
  if (!wasOpen || !isResuming) {
    auto [thenBranch, elseBranch] = getBranches(op);
    std::array errors = {convertBranch(&thenBranch->front()),
                         convertBranch(&elseBranch->front())};
    // Sizes that are given for one branch may make nonsense of the other.
    for (int taken : {0, 1})
      if (StringRef other = errors[1 - taken];
          errors[taken].empty() && other.contains(wrongRank))
        return requireBranch(op, taken == 0,
                             "this branch does not fit the shapes that the "
                             "model was compiled for: " +
                                 other.str());
    for (auto [branch, error] : llvm::zip(getBranches(op), errors)) {
      // An op without a conversion may stay, if its results' ranks are
      // declared.
      if (!error.empty() &&
          !llvm::all_of(branch->back().getOperands(), getSettledType)) {
        refuse(op, error);
        // The branch that is taken may convert on its own.
        wantConstant(op->getOperand(0));
        return next;
      }
    }
  }
  bool ranksDiffer = llvm::any_of(op->getResults(), differsInRank),
       sizesDiffer =
           wasOpen && llvm::any_of(op->getResults(), [&](OpResult result) {
             return differsAsSizes(result, shapes);
           });
  Operation *user = findFirstUser(op);
  bool canAbsorb = isa_and_present<onnx::OnnxDialect>(user->getDialect()) &&
                   !isa<onnx::YieldOp>(user) && absorbed < maxAbsorbed;
  if (!ranksDiffer && !(sizesDiffer && canAbsorb)) {
    convert(op);
    return next;
  }
  leaveOpen(op);
  // The ops up to the user need no copies, and come first.
  for (Operation *between = next; between != user;
       between = between->getNextNode()) {
    if (!isOpen(between)) {
      op->moveBefore(user);
      return next;
    }
  }
  return canAbsorb ? absorb(op, next) : believeDeclaredRanks(op);
}

Operation *Converter::absorb(Operation *op, Operation *user) {
  SmallVector<Value> results;
  for (Value result :
       llvm::concat<OpResult>(op->getResults(), user->getResults()))
    if (llvm::any_of(result.getUsers(), [&](Operation *other) {
          return !user->isAncestor(other);
        }))
      results.push_back(result);
  Operation *wider = createIf(OpBuilder(op), op->getLoc(), op->getOperand(0),
                              ValueRange(results).getTypes());
  SmallVector<std::string, 2> errors;
  for (auto [branch, region] :
       llvm::zip(getBranches(op), wider->getRegions())) {
    region.takeBody(*branch->getParent());
    Operation *yield = &branch->back();
    IRMapping mapping;
    mapping.map(op->getResults(), yield->getOperands());
    Operation *first = OpBuilder(yield).clone(*user, mapping);
    absorbed += static_cast<int64_t>(mapping.getOperationMap().size());
    yield->setOperands(llvm::map_to_vector(
        results, [&](Value result) { return mapping.lookup(result); }));
    while (isOpen(first->getPrevNode()))
      first = first->getPrevNode();
    llvm::SaveAndRestore resuming(isResuming, true);
    errors.push_back(convertBranch(first));
  }
  for (auto [result, replacement] :
       llvm::zip_equal(results, wider->getResults()))
    result.replaceAllUsesWith(replacement);
  erase(user);
  erase(op);
  if (errors[0].empty() != errors[1].empty())
    return requireBranch(wider, errors[0].empty(), describeOtherRank());
  if (!errors[0].empty()) {
    refuse(wider, errors[0]);
    return wider->getNextNode();
  }
  leaveOpen(wider);
  return wider;
}

Operation *Converter::believeDeclaredRanks(Operation *op) {
  SmallVector<OpResult> differing =
      llvm::filter_to_vector(op->getResults(), differsInRank);
  llvm::erase_if(differing, [](OpResult result) {
    return !isa<RankedTensorType>(result.getType());
  });
  if (differing.empty())
    return op->getNextNode();
  auto fits = [&](Block *branch) {
    for (OpResult result : differing)
      if (Value inner = getYielded(branch, result);
          isOpen(inner.getDefiningOp()))
        inner.setType(result.getType());
    llvm::SaveAndRestore resuming(isResuming, true);
    return convertBranch(&branch->front()).empty() &&
           llvm::all_of(differing, [&](OpResult result) {
             RankedTensorType type = getSettledType(getYielded(branch, result));
             return type && type.getRank() == getRank(result);
           });
  };
  bool thenFits = fits(getBranches(op)[0]), elseFits = fits(getBranches(op)[1]);
  if (thenFits != elseFits)
    return requireBranch(op, thenFits, describeOtherRank());
  return thenFits ? op : op->getNextNode();
}

Operation *Converter::requireBranch(Operation *op, bool takesThen,
                                    const std::string &message) {
  Block *branch = getBranches(op)[takesThen ? 0 : 1];
  // A check must lie on the way to a result. On a size it hides what is known.
  SmallVector<OpOperand *> checked, sizes;
  for (OpOperand &yielded : branch->back().getOpOperands()) {
    if (Operation *inner = yielded.get().getDefiningOp(); isOpen(inner))
      checked.push_back(&inner->getOpOperand(0));
    else if (getSettledType(yielded.get()))
      (ShapeAnalysis::hasElements(yielded.get()) ? sizes : checked)
          .push_back(&yielded);
  }
  if (checked.empty() && sizes.empty()) {
    refuse(op, "it gives sequences, and only one branch can be compiled");
    return op->getNextNode();
  }
  for (OpOperand *use : checked.empty() ? sizes : checked) {
    OpBuilder builder(use->getOwner());
    GraphBuilder b(builder, shapes, op->getLoc());
    Expr holds(b, b.reshape(op->getOperand(0), {}));
    Value result = Expr(b, use->get())
                       .apply<CheckOp>({takesThen ? holds : ~holds},
                                       {{"message", StringRef(message)}});
    if (b.hasFailed()) {
      refuse(op, b.getError());
      return op->getNextNode();
    }
    use->set(result);
  }
  Operation *first = &branch->front();
  op->replaceAllUsesWith(branch->back().getOperands());
  branch->back().erase();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         branch->getOperations());
  erase(op);
  return first;
}

/// How many nodes fail to convert if the input has this type.
static size_t countRefusals(func::FuncOp function, unsigned position, Type type,
                            DeclaredRules &rules) {
  OwningOpRef<func::FuncOp> copy =
      cast<func::FuncOp>(OpBuilder(function).clone(*function));
  copy->getArgument(position).setType(type);
  ScopedDiagnosticHandler silence(function.getContext(), [](Diagnostic &) {});
  ShapeAnalysis shapes;
  std::string error;
  if (Converter(rules, shapes).convertFrom(&copy->front().front(), error))
    return SIZE_MAX;
  size_t count = 0;
  // What only lacks sizes does not speak against a rank.
  copy->walk([&](Operation *op) {
    count += !getRefusal(op).empty() && !makesSequence(op) &&
             !getRefusal(op).ends_with(needsShapesHint);
  });
  return count;
}

void from_onnx::inferInputRanks(func::FuncOp function, DeclaredRules &rules) {
  for (bool isNew = !function.isExternal(); std::exchange(isNew, false);) {
    for (BlockArgument input : function.getArguments()) {
      auto open = dyn_cast<UnrankedTensorType>(input.getType());
      if (!open)
        continue;
      size_t before =
          countRefusals(function, input.getArgNumber(), open, rules);
      SmallVector<Type> possible;
      for (int64_t rank = 0; rank <= maxInferredRank && possible.size() < 2;
           ++rank)
        if (Type type = open.clone(Ints(rank, ShapedType::kDynamic));
            countRefusals(function, input.getArgNumber(), type, rules) <=
            before)
          possible.push_back(type);
      if (possible.size() == 1) {
        input.setType(possible.front());
        isNew = true;
      }
    }
  }
}
