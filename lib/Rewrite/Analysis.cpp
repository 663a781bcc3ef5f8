// Works out how a pattern is to be matched: from its root through operands, and
// then each remaining op through the users of what is bound by then.

#include "Pattern.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::paddle;

/// How many ops of the IR a term is taken to span from an operand to its
/// result.
constexpr unsigned termDepth = 4;

static bool isMatched(Operation *op) {
  return isa<pdl::PatternOp>(op->getParentOp());
}

/// The op of which `variable` is a result, or else `variable`.
static Value getOrigin(Value variable) {
  pdl::OperationOp source = getSourceOp(variable);
  return source ? source.getResult() : variable;
}

/// The variables and ops from `top` up, each with the most ops of the IR that
/// lie on its shortest way to `top`, `top` included.
static llvm::MapVector<Value, unsigned> findSources(pdl::OperationOp top) {
  llvm::MapVector<Value, unsigned> depths;
  depths[top] = 0;
  for (size_t i = 0; i < depths.size(); ++i) {
    auto [variable, depth] = depths.begin()[i];
    pdl::OperationOp op = getSourceOp(variable);
    if (!op)
      continue;
    depth += isArithmeticTerm(op) ? termDepth : isTerm(op) ? 0 : 1;
    for (Value operand : op.getOperandValues())
      depths.try_emplace(getOrigin(operand), depth);
  }
  return depths;
}

/// Notes the calls that concern the pattern as a whole.
static LogicalResult readConstraint(pdl::ApplyNativeConstraintOp call,
                                    LoadedPattern &pattern) {
  pattern.constraints.push_back(call);
  StringRef name = call.getName();
  auto getLiteral = [&](unsigned position) {
    auto literal = call.getArgs()[position].getDefiningOp<pdl::AttributeOp>();
    return literal ? literal.getValueAttr() : nullptr;
  };
  if (name == "Optional" || name == "OptionalAttr") {
    if (getSourceOp(call.getArgs().front()))
      return emitError(call.getLoc(), "only a variable can be optional; an op "
                                      "can be left out with Either");
    pattern.optional.insert(call.getArgs().front());
  } else if (name == "AllowsError") {
    pattern.tolerance = getNumber(getLiteral(0)).value_or(-1);
    if (!(pattern.tolerance >= 0))
      return emitError(call.getLoc(),
                       "the error must be a literal, and not negative");
  } else if (name == "GoesBy") {
    auto names = dyn_cast_if_present<ArrayAttr>(getLiteral(1));
    if (!names || !llvm::all_of(names, llvm::IsaPred<StringAttr>))
      return emitError(call.getLoc(),
                       "the names must be a literal list of strings");
    llvm::append_range(pattern.otherNames, names.getAsValueRange<StringAttr>());
  }
  return success();
}

static LogicalResult readStep(Operation *op, LoadedPattern &pattern) {
  if (isa<pdl::EraseOp>(op))
    return emitError(op->getLoc(), "a pattern can only replace ops; those "
                                   "that become unused go by themselves");
  if (isa<pdl::ReplaceOp>(op) && !isMatched(op->getOperand(0).getDefiningOp()))
    return emitError(op->getLoc(), "only a matched op can be replaced");
  auto builder = dyn_cast<pdl::ApplyNativeRewriteOp>(op);
  if (isa<pdl::ReplaceOp>(op) ||
      (builder && llvm::is_contained({"ReplaceValue", "replace"},
                                     builder.getName().split(':').first)))
    pattern.isInPlace = false;
  auto constraint = dyn_cast<pdl::ApplyNativeConstraintOp>(op);
  if ((constraint || !isMatched(op)) && op != pattern.op)
    for (Value variable : op->getOperands())
      if (pdl::OperationOp source = getSourceOp(variable); isTerm(source))
        source->setAttr(exposedMark, UnitAttr::get(op->getContext()));
  return constraint ? readConstraint(constraint, pattern) : success();
}

/// The ops of the match that take `op` as an operand.
static SmallVector<pdl::OperationOp> getReaders(Value variable) {
  SmallVector<pdl::OperationOp> readers;
  for (Operation *user : variable.getUsers()) {
    if (isa<pdl::ResultOp, pdl::ResultsOp>(user))
      readers.append(getReaders(user->getResult(0)));
    else if (isa<pdl::OperationOp>(user) && isMatched(user))
      readers.push_back(cast<pdl::OperationOp>(user));
  }
  return readers;
}

/// What has no reader outside `each`, and is no source of something that has.
static SmallVector<Value> findLocals(pdl::OperationOp each) {
  llvm::SetVector<Value> locals;
  for (auto [source, depth] : findSources(each)) {
    locals.insert(source);
    if (pdl::OperationOp op = getSourceOp(source))
      for (Value part :
           llvm::concat<Value>(op.getAttributeValues(), op.getTypeValues()))
        if (!resolve(part, Bindings()))
          locals.insert(part);
  }
  auto isShared = [&](Value variable) {
    if (variable.getDefiningOp()->hasAttr(sharedMark))
      return true;
    return variable != each.getResult() &&
           llvm::any_of(getReaders(variable), [&](pdl::OperationOp reader) {
             return !locals.contains(reader);
           });
  };
  for (const auto *shared = llvm::find_if(locals, isShared);
       shared != locals.end(); shared = llvm::find_if(locals, isShared))
    locals.erase(shared);
  locals.remove(each);
  return locals.takeVector();
}

static LogicalResult readMatchedOp(pdl::OperationOp op,
                                   LoadedPattern &pattern) {
  StringRef name = op.getOpName().value_or("");
  SmallVector<pdl::OperationOp> readers = getReaders(op);
  if (name != "term.num" && (!isTerm(op) || isArithmeticTerm(op)))
    ++pattern.size;
  pattern.namesOnnx |= name.starts_with("onnx.");
  pattern.namesPaddle |=
      name.starts_with("paddle.") || name.starts_with("dygraph.");
  if (name == "term.each") {
    if (readers.empty() || llvm::any_of(readers, isTerm) ||
        op->hasAttr(exposedMark))
      return emitError(op.getLoc(), "ForEach stands for operands of a real op, "
                                    "and only what is inside it can be used");
    pattern.locals[op] = findLocals(op);
  }
  if (!isArithmeticTerm(op) || (!op->hasAttr(exposedMark) && !readers.empty() &&
                                llvm::all_of(readers, isArithmeticTerm)))
    return success();
  FailureOr<Product> product = normalizeTerm(op);
  if (succeeded(product))
    pattern.terms[op] = *product;
  return product;
}

/// Orders the ops that nothing in the match reads, other than the root.
static LogicalResult findBranches(LoadedPattern &pattern) {
  SmallVector<pdl::OperationOp> tops;
  for (auto op : pattern.op.getBodyRegion().getOps<pdl::OperationOp>())
    if (op != pattern.root && getReaders(op).empty())
      tops.push_back(op);
  DenseSet<Value> bound(llvm::from_range,
                        llvm::make_first_range(findSources(pattern.root)));
  while (!tops.empty()) {
    auto isBound = [&](const auto &source) {
      return bound.contains(source.first);
    };
    auto *top = llvm::find_if(tops, [&](pdl::OperationOp op) {
      return llvm::any_of(findSources(op), isBound);
    });
    if (top == tops.end())
      return emitError(tops.front().getLoc(),
                       "this op shares no tensor with the rest of the pattern, "
                       "so it cannot be found");
    llvm::MapVector<Value, unsigned> sources = findSources(*top);
    Branch &branch = pattern.branches.emplace_back(*top);
    for (auto [source, depth] : llvm::make_filter_range(sources, isBound))
      branch.anchors.emplace_back(source, std::max(depth, 1U));
    llvm::sort(branch.anchors, llvm::less_second());
    bound.insert_range(llvm::make_first_range(sources));
    tops.erase(top);
  }
  return success();
}

static void collectLandmarks(const Product &product,
                             SmallVectorImpl<OperationName> &landmarks) {
  for (const Factor &factor : product.factors) {
    if (factor.sum) {
      for (const Product &term : factor.sum->terms)
        collectLandmarks(term, landmarks);
    } else if (pdl::OperationOp op = getSourceOp(factor.source);
               op && op.getOpName() && !isTerm(op) &&
               !op->hasAttr(foreignMark) &&
               op.getOpName() != "paddle.constant") {
      landmarks.emplace_back(*op.getOpName(), op.getContext());
    }
  }
}

LogicalResult paddle::analyze(LoadedPattern &pattern) {
  Region &body = pattern.op.getBodyRegion();
  auto rewrite = body.empty() || body.front().empty()
                     ? nullptr
                     : dyn_cast<pdl::RewriteOp>(body.front().back());
  pattern.root = rewrite && rewrite.getRoot()
                     ? rewrite.getRoot().getDefiningOp<pdl::OperationOp>()
                     : nullptr;
  if (!pattern.root || rewrite.getName())
    return emitError(pattern.op.getLoc(),
                     "a pattern needs an op as its root and a rewrite in PDLL");
  if (isTerm(pattern.root))
    pattern.root->setAttr(exposedMark, UnitAttr::get(rewrite.getContext()));
  auto read = [&](Operation *op) -> WalkResult {
    return readStep(op, pattern);
  };
  if (pattern.op.walk(read).wasInterrupted())
    return failure();
  for (auto op : body.getOps<pdl::OperationOp>())
    if (failed(readMatchedOp(op, pattern)))
      return failure();
  if (failed(findBranches(pattern)))
    return failure();

  std::optional<StringRef> rootName = pattern.root.getOpName();
  if (isArithmeticTerm(pattern.root))
    collectLandmarks(pattern.terms[pattern.root], pattern.landmarks);
  else if (rootName && !isTerm(pattern.root) &&
           !pattern.root->hasAttr(foreignMark) && rootName != "paddle.constant")
    pattern.rootName.emplace(*rootName, rewrite.getContext());
  if (pattern.isInPlace &&
      (!rewrite.getOps<pdl::OperationOp>().empty() ||
       rewrite.getOps<pdl::ApplyNativeRewriteOp>().empty()))
    return emitError(rewrite.getLoc(), "the rewrite does not replace its root");
  return success();
}
