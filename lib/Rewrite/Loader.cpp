// Parses PDL and checks every name in it, since mlir-pdll checks none.

#include "Natives.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Paddle/NativeOps.h"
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

std::string LoadedPattern::describe() const {
  std::string place = paddle::describe(op->getLoc());
  return name == place ? "the pattern at " + place : name + " (" + place + ")";
}

/// Whether `name`, which no dialect has, is that of an op all the same. Nodes
/// have capitals, which tells `com.acme.Gelu` from a misspelt `padle.gelu`.
static bool namesForeignOp(MLIRContext *context, StringRef name) {
  auto [domain, type] = name.rsplit('.');
  if (isNativeOp(name) || llvm::is_contained(listDefinedNodes(), name))
    return true;
  return !type.empty() && llvm::isUpper(type.front()) &&
         !context->getOrLoadDialect(domain) && domain.edit_distance("onnx") > 1;
}

std::string paddle::checkOpName(MLIRContext *context, StringRef name,
                                ArrayRef<StringRef> attributes) {
  // The input need not use the dialect of an op that a pattern creates.
  context->getOrLoadDialect(name.split('.').first);
  auto known = RegisteredOperationName::lookup(name, context);
  if (!known)
    return namesForeignOp(context, name)
               ? ""
               : describeUnknown(
                     "op", name,
                     llvm::map_to_vector(context->getRegisteredOperations(),
                                         [](OperationName other) {
                                           return other.getStringRef();
                                         }));
  for (StringRef attribute : attributes)
    if (!attribute.contains('.') && !declaresAttr(*known, attribute))
      return describeUnknown(
          name + " attribute", attribute,
          llvm::to_vector_of<StringRef>(known->getAttributeNames()));
  return "";
}

static bool isWellFormedTerm(pdl::OperationOp op) {
  StringRef kind = *op.getOpName();
  size_t operands = op.getOperandValues().size(),
         attributes = op.getAttributeValues().size();
  if (kind == "term.either")
    return operands >= 1 && attributes <= 1;
  if (kind == "term.each")
    return operands == 1 && attributes == 0;
  // PDLL gives an op that lists no operands a range for any.
  if (kind == "term.num" || kind == "term.pow")
    return (operands == 1 || kind == "term.num") && attributes == 1;
  return llvm::is_contained({"term.add", "term.sub", "term.mul", "term.div"},
                            kind) &&
         operands == 2 && attributes == 0;
}

static LogicalResult checkNames(pdl::OperationOp op) {
  bool isCreated = isa<pdl::RewriteOp>(op->getParentOp());
  if (isTerm(op) && isCreated)
    return emitError(op.getLoc(),
                     "a term can only be matched; a rewrite creates real ops");
  if (isTerm(op) && !isWellFormedTerm(op))
    return emitError(
        op.getLoc(),
        "terms are written with the library's Add, Sub, Mul, Div, Pow and Num");
  if (!op.getOpName() && isCreated)
    return emitError(op.getLoc(), "a new op needs a name");
  if (!op.getOpName() || isTerm(op) || op->hasAttr(foreignMark))
    return success();
  std::string error = checkOpName(
      op.getContext(), *op.getOpName(),
      llvm::to_vector(
          op.getAttributeValueNames().getAsValueRange<StringAttr>()));
  if (!error.empty())
    return emitError(op.getLoc(), error);
  if (!RegisteredOperationName::lookup(*op.getOpName(), op.getContext()))
    op->setAttr(foreignMark, UnitAttr::get(op.getContext()));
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

/// Finds the native that a constraint or a step of the rewrite calls.
static LogicalResult bindCall(Operation *call, const Natives &constraints,
                              const Natives &builders, LoadedPattern &pattern) {
  StringRef name = call->getAttrOfType<StringAttr>("name");
  bool isConstraint = isa<pdl::ApplyNativeConstraintOp>(call);
  if (isConstraint && builders.contains(name))
    return emitError(call->getLoc())
           << "'" << name << "' makes ops, so only a rewrite can call it";
  const Natives &natives =
      isConstraint || constraints.contains(name) ? constraints : builders;
  auto found = natives.find(name);
  if (found == natives.end())
    return emitError(call->getLoc(),
                     describeUnknown(isConstraint ? "constraint" : "builder",
                                     name, llvm::to_vector(natives.keys())) +
                         " (a C++ body cannot be loaded at run time, but a "
                         "plugin can register one)");
  std::string signature;
  llvm::append_range(signature,
                     llvm::map_range(call->getOperandTypes(), getLetter));
  signature += ':';
  llvm::append_range(signature,
                     llvm::map_range(call->getResultTypes(), getLetter));
  if (signature != found->second.signature && !found->second.signature.empty())
    return emitError(call->getLoc()) << "'" << name
                                     << "' is called with other kinds of "
                                        "arguments than the library declares";
  pattern.natives[call] = found->second;
  return success();
}

static LogicalResult load(LoadedPattern &pattern, const Natives &constraints,
                          const Natives &builders) {
  pattern.name = pattern.op.getSymName() ? pattern.op.getSymName()->str()
                                         : describe(pattern.op.getLoc());
  WalkResult result = pattern.op.walk([&](Operation *op) -> WalkResult {
    if (auto operation = dyn_cast<pdl::OperationOp>(op))
      return checkNames(operation);
    if (isa<pdl::ApplyNativeConstraintOp, pdl::ApplyNativeRewriteOp>(op))
      return bindCall(op, constraints, builders, pattern);
    return success();
  });
  return failure(result.wasInterrupted() || failed(analyze(pattern)));
}

PatternSet::PatternSet() = default;
PatternSet::~PatternSet() = default;

void PatternSet::getDependentDialects(DialectRegistry &registry) {
  registry.insert<pdl::PDLDialect, PaddleDialect, onnx::OnnxDialect,
                  dygraph::DygraphDialect, TermDialect>();
}

void PatternSet::addConstraint(StringRef name, Native native) {
  constraints[name] = std::move(native);
}

void PatternSet::addBuilder(StringRef name, Native native) {
  builders[name] = std::move(native);
}

bool PatternSet::seesOnnx() const {
  return llvm::any_of(patterns,
                      [](auto &pattern) { return pattern->seesOnnx(); });
}

bool PatternSet::seesPaddle() const {
  return llvm::any_of(patterns, [](auto &pattern) {
    return pattern->namesPaddle || !pattern->namesOnnx;
  });
}

LogicalResult PatternSet::addFile(MLIRContext *context, StringRef path) {
  Location nowhere = UnknownLoc::get(context);
  if (path.ends_with_insensitive(".py"))
    return emitError(nowhere)
           << "'" << path
           << "' needs Python: give it to paddle-mlir's --patterns, or write a "
              "rule to a .pdl file with its save()";
  if (!path.ends_with_insensitive(".pdl") &&
      !path.ends_with_insensitive(".mlir"))
    return addPdllFile(context, path);
  llvm::Expected<MappedFile> file = mapFile(path);
  StringRef text;
  if (llvm::Error error =
          file ? getText(**file).moveInto(text) : file.takeError())
    return emitError(nowhere, llvm::toString(std::move(error)));
  // Parsed here first, so that a syntax error names the file.
  OwningOpRef<ModuleOp> parsed = parseSourceString<ModuleOp>(
      text.str(), ParserConfig(context, /*verifyAfterParse=*/false), path);
  if (!parsed)
    return failure();
  if (parsed->getOps<pdl::PatternOp>().empty())
    return emitError(nowhere) << "'" << path << "' holds no pattern";
  return addPdl(context, text.str(), /*isBuiltin=*/false);
}

LogicalResult PatternSet::addPdl(MLIRContext *context, StringRef text,
                                 bool isBuiltin) {
  OwningOpRef<ModuleOp> source = parseSourceString<ModuleOp>(
      text, ParserConfig(context, /*verifyAfterParse=*/false));
  if (!source)
    return failure();
  Natives allConstraints = getConstraints(), allBuilders = getBuilders();
  for (const auto &[name, native] : constraints)
    allConstraints[name] = native;
  for (const auto &[name, native] : builders)
    allBuilders[name] = native;
  for (auto op :
       sources.emplace_back(std::move(source))->getOps<pdl::PatternOp>()) {
    auto pattern = std::make_unique<LoadedPattern>();
    pattern->op = op;
    pattern->isBuiltin = isBuiltin;
    if (failed(load(*pattern, allConstraints, allBuilders)))
      return failure();
    auto lower = llvm::find_if(patterns, [&](auto &other) {
      return other->op.getBenefit() < op.getBenefit();
    });
    patterns.insert(lower, std::move(pattern));
  }
  return success();
}
