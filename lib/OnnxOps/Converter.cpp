#include "Converter.h"
#include "Definitions.h"
#include "Sequences.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Runtime.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Format/Onnx/PackedTensor.h"
#include "paddle-mlir/OnnxOps/Expander.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static const Adapters &getAdapters() {
  static const Adapters adapters = [] {
    Adapters all;
    for (auto add : {addAttentionAdapters, addControlAdapters, addImageAdapters,
                     addIndexAdapters, addMathAdapters, addNormAdapters,
                     addPackAdapters, addGgufAdapters, addQuantizeAdapters,
                     addRandomAdapters, addRecurrentAdapters, addShapeAdapters,
                     addSignalAdapters, addWindowAdapters})
      add(all);
    return all;
  }();
  return adapters;
}

bool paddle::canExpandOnnx(Operation *op) {
  if (readsKnownSequence(op))
    return true;
  StringRef name = onnx::getOpType(op);
  auto isReady = [&](OpOperand &operand) {
    Value input = operand.get();
    if (!onnx::isGiven(input) || isa<RankedTensorType>(input.getType()))
      return true;
    // The numbers and the zero points of these may be of 2 or 4 bits.
    unsigned zeros = name == "DequantizeLinear" ? 2
                     : getOpName(op) == "com.microsoft.GatherBlockQuantized"
                         ? 3
                         : 0;
    return zeros != 0 &&
           llvm::is_contained({0U, zeros}, operand.getOperandNumber()) &&
           PackedTensor::get(input);
  };
  bool isKnown = isa<onnx::NodeOp>(op)
                     ? llvm::is_contained({"If", "Loop", "Scan"}, name) ||
                           findDefinition(getOpName(op))
                     : !name.empty();
  return isKnown && llvm::all_of(op->getOpOperands(), isReady);
}

SmallVector<Value> Converter::build(Node &n) {
  if (readsKnownSequence(n.op))
    return llvm::to_vector_of<Value>(convertSequenceReader(n));
  if (const Definition *definition = findDefinition(getOpName(n.op)))
    return llvm::to_vector_of<Value>(definition->build(n));
  StringRef name = onnx::getOpType(n.op);
  const onnx::Schema *schema = onnx::findSchema(name, n.opset);
  unsigned required = schema ? schema->required : 1;
  for (unsigned i = 0; i < std::max(required, n.op->getNumOperands()); ++i)
    if (!n.has(i) && (schema ? schema->needs(i) : i < required))
      return {n.fail("its input " + Twine(i) + " is missing")};
  if (std::optional<DeclaredRules::Result> result = rules.apply(n.op)) {
    for (Operation *created : result->created)
      (void)n.b.adopt(created);
    return result->replacements;
  }
  auto adapter = getAdapters().find(name);
  if (adapter == getAdapters().end())
    return {n.fail(noConversion)};
  Exprs results = adapter->second(n);
  if (n.openAxes)
    results = buildForEachAxes(n, adapter->second);
  return llvm::to_vector_of<Value>(results);
}

SmallVector<Value> Converter::expand(Operation *op, GraphBuilder &b,
                                     bool *isExpansion) {
  auto inliner = [&](Region &graph, ValueRange inputs) {
    return inlineGraph(graph, inputs, b);
  };
  Node n(op, b, onnx::getOpset(op), inliner);
  SmallVector<Value> results = build(n);
  results.resize(op->getNumResults());
  if (isExpansion)
    *isExpansion = n.isExpansion;
  return results;
}

OnnxExpander::OnnxExpander(MLIRContext *context)
    : rules(std::make_unique<DeclaredRules>(context, addOnnxToPaddleRules)) {}
OnnxExpander::~OnnxExpander() = default;

SmallVector<Value> OnnxExpander::expand(Operation *op, GraphBuilder &b) const {
  return Converter(*rules, b.getShapes()).expand(op, b);
}

/// Whether an expansion is to be undone. One that folds to a small constant is
/// better than the node.
bool Converter::shouldKeep(Operation *op, ValueRange results) {
  int64_t opset = onnx::getOpset(op),
          target = mayRaiseOpset ? std::max(keepFor, opset) : keepFor;
  auto checkPortable = [&](Operation *node) -> WalkResult {
    bool losesKernel =
        !onnx::getOpType(node).empty() && onnx::hasRuntimeKernel(node, opset) &&
        !onnx::hasRuntimeKernel(
            node, std::min(target, onnx::getNewestRuntimeOpset()));
    // Until opset 23, the scale has the type of what it quantizes.
    bool mixesTypes = onnx::getOpType(node) == "QuantizeLinear" &&
                      target < 23 && opset >= 23 &&
                      getElementTypeOrSelf(node->getOperand(0)) !=
                          getElementTypeOrSelf(node->getOperand(1));
    if (mixesTypes)
      emitWarning(node->getLoc(),
                  "before opset 23 this QuantizeLinear is a formula, which a "
                  "runtime may divide with another precision");
    return failure(losesKernel || mixesTypes ||
                   !onnx::checkPortable(node, opset, target).empty());
  };
  if (keepFor == 0 || op->walk(checkPortable).wasInterrupted())
    return false;
  // Runtimes look for these around weights.
  if (llvm::is_contained(
          {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"},
          onnx::getOpType(op)))
    return true;
  return !llvm::all_of(results, [&](Value result) {
    auto type = result ? dyn_cast<ShapedType>(result.getType()) : nullptr;
    return type && type.hasStaticShape() &&
           type.getNumElements() <= freeElements &&
           evaluateChain(result, shapes);
  });
}

/// For a node that has no conversion. Nothing confirms the sizes that its file
/// declares, and later ops must not be folded with stale ones.
static void forgetDeclaredSizes(Operation *op) {
  for (Value result : op->getResults())
    if (auto type = dyn_cast<RankedTensorType>(result.getType());
        type && !llvm::all_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
      result.setType(type.clone(
          SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic)));
}

/// With the sequences and packed constants that only it has read.
void Converter::erase(Operation *op) {
  llvm::SetVector<Operation *> unused;
  unused.insert(op);
  while (!unused.empty()) {
    Operation *next = unused.pop_back_val();
    llvm::SetVector<Operation *> sources;
    for (Value input : next->getOperands())
      if (Operation *source = input.getDefiningOp();
          source && (makesSequence(source) || PackedTensor::get(input)))
        sources.insert(source);
    shapes.forget(next);
    next->erase();
    unused.insert_range(llvm::make_filter_range(
        sources, [](Operation *source) { return source->use_empty(); }));
  }
}

bool Converter::convert(Operation *op) {
  OpBuilder builder(op);
  GraphBuilder b(builder, shapes, op->getLoc());
  bool isExpansion = false;
  SmallVector<Value> results = expand(op, b, &isExpansion);
  for (OpResult result : op->getResults())
    if (!results[result.getResultNumber()] && !result.use_empty())
      b.fail("its output " + Twine(result.getResultNumber()) +
             " is not supported");
  if (b.hasFailed()) {
    refuse(op, b.getError());
    b.rollBack();
    shapes.forget(op);
    forgetDeclaredSizes(op);
    return false;
  }
  bool keeps = isExpansion && shouldKeep(op, results);
  for (auto [result, replacement] : llvm::zip(op->getResults(), results)) {
    if (replacement && keeps)
      result.setType(replacement.getType());
    else if (replacement)
      result.replaceAllUsesWith(replacement);
  }
  if (keeps) {
    op->removeDiscardableAttr(onnx::unconvertedAttrName);
    b.rollBack();
    return true;
  }
  // Each result keeps its name, for the messages and the files to come.
  if (auto names = op->getAttrOfType<ArrayAttr>(onnx::outputsAttrName))
    for (auto [name, result] : llvm::zip(names, results))
      if (auto loc = dyn_cast<NameLoc>(op->getLoc());
          loc && result && isa<StringAttr>(name) &&
          llvm::is_contained(b.getCreated(), result.getDefiningOp()) &&
          result.getDefiningOp()->getNumResults() == 1)
        result.setLoc(NameLoc::get(cast<StringAttr>(name), loc.getChildLoc()));
  erase(op);
  return true;
}

bool Converter::inlineConstantIf(Operation *op) {
  if (onnx::getOpType(op) != "If" || op->getNumOperands() != 1)
    return false;
  std::optional<HostTensor> condition =
      evaluateChain(op->getOperand(0), shapes);
  if (!condition || condition->size() != 1)
    return false;
  Region *branch =
      getGraph(op, (*condition)[0].integer ? "then_branch" : "else_branch");
  Operation *yield = branch ? branch->front().getTerminator() : nullptr;
  if (!yield || branch->getNumArguments() != 0 ||
      yield->getNumOperands() != op->getNumResults())
    return false;
  for (auto [result, value] : llvm::zip(op->getResults(), yield->getOperands()))
    if (!isa<RankedTensorType>(value.getType()) &&
        isa<TensorType>(result.getType()) &&
        value.getParentRegion() == branch && onnx::isGiven(value))
      value.setType(result.getType());
  op->replaceAllUsesWith(yield->getOperands());
  yield->erase();
  // After the If, so that the caller's walk comes to them next.
  op->getBlock()->getOperations().splice(std::next(op->getIterator()),
                                         branch->front().getOperations());
  return true;
}

SmallVector<Value> Converter::inlineGraph(Region &graph, ValueRange inputs,
                                          GraphBuilder &b) {
  SmallVector<Value> outputs(graph.front().getTerminator()->getNumOperands());
  if (graph.getNumArguments() != inputs.size())
    b.fail("its subgraph takes " + Twine(graph.getNumArguments()) +
           " inputs, but is given " + Twine(inputs.size()));
  if (b.hasFailed())
    return outputs;
  IRMapping mapping;
  mapping.map(graph.getArguments(), inputs);
  for (Operation &op : graph.front())
    b.getBuilder().clone(op, mapping);
  // While a loop is being built, its ops cannot see the module and its opset.
  graph.walk([&](Operation *op) {
    if (int64_t opset = onnx::getOpset(op);
        opset != INT64_MAX && !onnx::getOpType(op).empty())
      mapping.lookup(op)->setDiscardableAttr(
          onnx::opsetAttrName, b.getBuilder().getI64IntegerAttr(opset));
  });
  Operation *yield = mapping.lookup(&graph.front().back());
  std::string error;
  if (convertFrom(mapping.lookup(&graph.front().front()), error))
    b.fail("in its subgraph, " + error);
  outputs = yield->getOperands();
  // An unconverted op may stay, unless it hides the rank of an output.
  if (!llvm::all_of(yield->getOperandTypes(),
                    llvm::IsaPred<RankedTensorType>)) {
    for (Operation &op :
         llvm::make_range(yield->getBlock()->begin(), yield->getIterator()))
      if (!getRefusal(&op).empty() && !makesSequence(&op))
        b.fail("of the " + onnx::getOpType(&op) + " in its subgraph, " +
               getRefusal(&op));
    b.fail("an output of its subgraph is no tensor of known rank");
  }
  yield->erase();
  if (b.hasFailed())
    outputs.assign(outputs.size(), Value());
  return outputs;
}

Operation *Converter::convertFrom(Operation *first, std::string &error) {
  Block *block = first->getBlock();
  for (Operation *op = first, *next = nullptr; op; op = next) {
    // A graph that is inlined ends in the middle of a block.
    if (isa<onnx::YieldOp>(op) && op != &block->back())
      return nullptr;
    bool isReplaced = inlineConstantIf(op) || forwardWrapped(op);
    // A file keeps these nodes, which runtimes take as they are.
    bool unfolds = keepFor == 0;
    next = op->getNextNode();
    if (isReplaced) {
      erase(op);
    } else if (makesSequence(op)) {
      refuse(op, "a model that is compiled can give only tensors");
    } else if (unfolds && isOpenSqueeze(op)) {
      next = splitSqueeze(op);
    } else if (unfolds && onnx::getOpType(op) == "If" && canExpandOnnx(op)) {
      next = convertBranches(op);
    } else if (unfolds && carriesKnownSequences(op)) {
      convertSequenceLoop(op);
    } else if (failed(shapes.add(op, error))) {
      return op;
    } else if (isa<IfOp, WhileOp, FusedOp>(op)) {
      for (Region &region : op->getRegions())
        if (Operation *invalid = convertFrom(&region.front().front(), error))
          return invalid;
    } else if (canExpandOnnx(op)) {
      convert(op);
    } else if (isa<ShapeOpInterface>(op)) {
      shapes.refineType(op);
    }
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block))) {
    if (op.use_empty() && (isa<onnx::NoneOp>(op) || makesSequence(&op))) {
      shapes.forget(&op);
      op.erase();
    }
  }
  return nullptr;
}

LogicalResult OnnxExpander::convertAll(Region &body, int64_t keepFor,
                                       bool mayRaiseOpset) const {
  if (auto function = dyn_cast<func::FuncOp>(body.getParentOp());
      function && keepFor == 0)
    inferInputRanks(function, *rules);
  ShapeAnalysis shapes;
  Converter converter(*rules, shapes, keepFor, mayRaiseOpset);
  std::string error;
  for (Block &block : body)
    if (Operation *invalid = converter.convertFrom(&block.front(), error))
      return emitError(invalid->getLoc(), error);
  return success();
}
