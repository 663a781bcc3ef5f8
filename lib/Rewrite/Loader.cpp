// Parses PDL and checks every name in it, since mlir-pdll checks none.

#include "Natives.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Rewrite/PatternSet.h"
#include "paddle-mlir/Rewrite/Settings.h"

#include "mlir/Dialect/PDL/IR/PDL.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

std::string paddle::describeUnknown(const Twine &what, StringRef name,
                                    ArrayRef<StringRef> known) {
  const StringRef *nearest =
      llvm::min_element(known, [&](StringRef a, StringRef b) {
        return std::pair(name.edit_distance_insensitive(a), a) <
               std::pair(name.edit_distance_insensitive(b), b);
      });
  return ("unknown " + what + " '" + name + "'" +
          (known.empty() ? "" : "; the nearest is '" + nearest->str() + "'"))
      .str();
}

template <typename Names>
static LogicalResult reportUnknown(Location loc, const Twine &what,
                                   StringRef name, const Names &known) {
  return emitError(
      loc, describeUnknown(what, name, llvm::to_vector_of<StringRef>(known)));
}

std::string LoadedPattern::describe() const {
  std::string place = paddle::describe(op->getLoc());
  return name == place ? "the pattern at " + place : name + " (" + place + ")";
}

static LogicalResult checkNames(pdl::OperationOp op) {
  if (!op.getOpName())
    return success();
  if (isTerm(op)) {
    StringRef kind = *op.getOpName();
    bool hasValue = kind == "term.num" || kind == "term.pow";
    if ((hasValue ||
         llvm::is_contained({"term.add", "term.sub", "term.mul", "term.div"},
                            kind)) &&
        op.getOperandValues().size() == (hasValue ? 1 : 2) &&
        op.getAttributeValues().size() == (hasValue ? 1 : 0))
      return success();
    return emitError(
        op.getLoc(),
        "terms are written with the library's Add, Sub, Mul, Div, Pow and Num");
  }
  MLIRContext *context = op.getContext();
  // The input need not use the dialect of an op that a pattern creates.
  context->getOrLoadDialect(op.getOpName()->split('.').first);
  auto name = RegisteredOperationName::lookup(*op.getOpName(), context);
  if (!name)
    return reportUnknown(op.getLoc(), "op", *op.getOpName(),
                         llvm::map_to_vector(context->getRegisteredOperations(),
                                             [](OperationName known) {
                                               return known.getStringRef();
                                             }));
  for (StringRef attribute :
       op.getAttributeValueNames().getAsValueRange<StringAttr>())
    if (!attribute.contains('.') && !declaresAttr(*name, attribute))
      return reportUnknown(op.getLoc(), name->getStringRef() + " attribute",
                           attribute, name->getAttributeNames());
  return success();
}

static char getLetter(Type type) {
  if (auto range = dyn_cast<pdl::RangeType>(type))
    return llvm::toUpper(getLetter(range.getElementType()));
  return isa<pdl::OperationType>(type)   ? 'o'
         : isa<pdl::ValueType>(type)     ? 'v'
         : isa<pdl::AttributeType>(type) ? 'a'
                                         : 't';
}

static LogicalResult checkCall(Operation *call, StringRef name, StringRef what,
                               const llvm::StringMap<Native> &natives) {
  auto found = natives.find(name);
  if (found == natives.end())
    return emitError(
        call->getLoc(),
        describeUnknown(what, name, llvm::to_vector(natives.keys())) +
            " (a C++ body cannot be loaded at run time)");
  std::string signature;
  llvm::append_range(signature,
                     llvm::map_range(call->getOperandTypes(), getLetter));
  signature += ':';
  llvm::append_range(signature,
                     llvm::map_range(call->getResultTypes(), getLetter));
  if (signature != found->second.signature)
    return emitError(call->getLoc()) << "'" << name
                                     << "' is called with other kinds of "
                                        "arguments than the library declares";
  return success();
}

/// A term stands for no one value of the IR, unless it is the root.
static bool usesInnerTerm(Operation *op, const LoadedPattern &pattern) {
  bool readsValues = isa<pdl::ApplyNativeConstraintOp>(op) ||
                     isa<pdl::RewriteOp>(op->getParentOp());
  return readsValues && llvm::any_of(op->getOperands(), [&](Value variable) {
           pdl::OperationOp source = getSourceOp(variable);
           return isTerm(source) && source != pattern.root &&
                  !isa<pdl::RewriteOp>(source->getParentOp());
         });
}

static LogicalResult checkOp(Operation *op, LoadedPattern &pattern) {
  if (usesInnerTerm(op, pattern))
    return emitError(op->getLoc(), "only the root term can be passed on; match "
                                   "this part as a real op or a variable");
  if (auto operation = dyn_cast<pdl::OperationOp>(op)) {
    if (isTerm(operation) && isa<pdl::RewriteOp>(op->getParentOp()))
      return emitError(
          op->getLoc(),
          "a term can only be matched; a rewrite creates real ops");
    return checkNames(operation);
  }
  if (auto constraint = dyn_cast<pdl::ApplyNativeConstraintOp>(op)) {
    pattern.constraints.push_back(constraint);
    return checkCall(op, constraint.getName(), "constraint", getConstraints());
  }
  if (auto builder = dyn_cast<pdl::ApplyNativeRewriteOp>(op))
    return checkCall(op, builder.getName(), "builder", getBuilders());
  pattern.isInPlace &= !isa<pdl::ReplaceOp>(op);
  if (isa<pdl::EraseOp>(op) || (isa<pdl::ReplaceOp>(op) &&
                                op->getOperand(0) != pattern.root.getResult()))
    return emitError(op->getLoc(), "a pattern can only replace its root; ops "
                                   "that become unused go by themselves");
  return success();
}

static void collectLandmarks(const Product &product,
                             SmallVectorImpl<OperationName> &landmarks) {
  for (const Factor &factor : product.factors) {
    if (factor.sum) {
      for (const Product &term : factor.sum->terms)
        collectLandmarks(term, landmarks);
    } else if (pdl::OperationOp op = getSourceOp(factor.source);
               op && op.getOpName()) {
      landmarks.emplace_back(*op.getOpName(), op.getContext());
    }
  }
}

/// Walks from the root to its operands, as the matcher will.
static LogicalResult visitOperands(pdl::OperationOp op, bool insideTerm,
                                   LoadedPattern &pattern,
                                   DenseSet<Operation *> &reached) {
  pattern.size += reached.insert(op).second && op.getOpName() != "term.num";
  if (isTerm(op) && !insideTerm) {
    FailureOr<Product> product = normalizeTerm(op);
    if (failed(product))
      return failure();
    pattern.terms[op] = *product;
  }
  for (Value operand : op.getOperandValues())
    if (pdl::OperationOp source = getSourceOp(operand))
      if (failed(visitOperands(source, isTerm(op), pattern, reached)))
        return failure();
  return success();
}

static LogicalResult load(LoadedPattern &pattern) {
  pdl::RewriteOp rewrite = pattern.op.getRewriter();
  pattern.name = pattern.op.getSymName() ? pattern.op.getSymName()->str()
                                         : describe(pattern.op.getLoc());
  pattern.root = rewrite.getRoot()
                     ? rewrite.getRoot().getDefiningOp<pdl::OperationOp>()
                     : nullptr;
  if (!pattern.root || rewrite.getName())
    return emitError(pattern.op.getLoc(),
                     "a pattern needs an op as its root and a rewrite in PDLL");
  DenseSet<Operation *> reached;
  auto check = [&](Operation *op) -> WalkResult {
    return checkOp(op, pattern);
  };
  if (pattern.op.walk(check).wasInterrupted() ||
      failed(visitOperands(pattern.root, false, pattern, reached)))
    return failure();
  for (auto op : pattern.op.getBodyRegion().getOps<pdl::OperationOp>())
    if (!reached.contains(op))
      return emitError(op.getLoc(), "this op does not lead to the pattern's "
                                    "root, so it cannot be matched");
  if (isTerm(pattern.root))
    collectLandmarks(pattern.terms[pattern.root], pattern.landmarks);
  else if (pattern.root.getOpName())
    pattern.rootName.emplace(*pattern.root.getOpName(),
                             pattern.op.getContext());
  if (pattern.isInPlace &&
      (!rewrite.getOps<pdl::OperationOp>().empty() ||
       rewrite.getOps<pdl::ApplyNativeRewriteOp>().empty()))
    return emitError(rewrite.getLoc(), "the rewrite does not replace its root");
  return success();
}

PatternSet::PatternSet() = default;
PatternSet::~PatternSet() = default;

void PatternSet::getDependentDialects(DialectRegistry &registry) {
  registry.insert<pdl::PDLDialect, PaddleDialect, onnx::OnnxDialect,
                  dygraph::DygraphDialect, TermDialect>();
}

LogicalResult PatternSet::addPdl(MLIRContext *context, StringRef text,
                                 bool isBuiltin) {
  OwningOpRef<ModuleOp> source = parseSourceString<ModuleOp>(
      text, ParserConfig(context, /*verifyAfterParse=*/false));
  if (!source)
    return failure();
  for (auto op :
       sources.emplace_back(std::move(source))->getOps<pdl::PatternOp>()) {
    auto pattern = std::make_unique<LoadedPattern>();
    pattern->op = op;
    pattern->isBuiltin = isBuiltin;
    if (failed(load(*pattern)))
      return failure();
    auto lower = llvm::find_if(patterns, [&](auto &other) {
      return other->op.getBenefit() < op.getBenefit();
    });
    patterns.insert(lower, std::move(pattern));
  }
  return success();
}
