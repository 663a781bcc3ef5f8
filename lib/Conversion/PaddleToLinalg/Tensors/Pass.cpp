// --convert-paddle-to-linalg: brings a model down to primitive paddle ops,
// refuses what has no meaning upstream, and converts each function.

#include "Function.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Transforms/Decompose.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_CONVERTPADDLETOLINALG
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// On an argument or result whose integers were unsigned.
constexpr StringLiteral unsignedAttrName = "paddle.unsigned";

static bool isPaddleOp(Operation *op) {
  return isa_and_present<PaddleDialect>(op->getDialect());
}

/// Why an op cannot be converted, or "" if it can.
static std::string findObstacle(Operation *op) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getReason().value_or("it was not imported").str();
  if (isa<ParameterOp>(op))
    return "its weights were not loaded";
  if (auto reason = op->getAttrOfType<StringAttr>(onnx::unconvertedAttrName))
    return reason.str();
  if (isa_and_present<onnx::OnnxDialect>(op->getDialect()))
    return "it has no form in the paddle dialect";
  if (llvm::any_of(op->getRegions(), [](Region &region) {
        return !region.empty() && !region.hasOneBlock();
      }))
    return "it has a region of several blocks";
  if (!isPaddleOp(op))
    return "";
  if (op->hasTrait<OpTrait::ConstantLike>() &&
      !HostTensor::get(op->getResult(0)))
    return "its data is missing or of the wrong size";
  auto isUnranked = llvm::IsaPred<UnrankedTensorType>;
  if (llvm::any_of(op->getOperandTypes(), isUnranked) ||
      llvm::any_of(op->getResultTypes(), isUnranked))
    return "a tensor's rank is unknown; give the input shapes with "
           "--paddle-set-shapes";
  return "";
}

/// An op that no dialect has goes by its name in the file.
static StringRef getDisplayName(Operation *op) {
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return opaque.getOpType();
  if (auto node = dyn_cast<onnx::NodeOp>(op))
    return node.getOpType();
  StringRef onnxName = onnx::getOpType(op);
  return onnxName.empty() ? op->getName().getStringRef() : onnxName;
}

/// Reports only the first obstacle, from which later ones often follow.
static LogicalResult checkConvertible(func::FuncOp function) {
  WalkResult result =
      function->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        // An absent operand is left only for the sake of the op that takes it.
        std::string obstacle = isa<onnx::NoneOp>(op) ? "" : findObstacle(op);
        if (obstacle.empty())
          return success();
        return LogicalResult(emitError(op->getLoc())
                             << "cannot convert '" << getDisplayName(op)
                             << "' to linalg: " << obstacle);
      });
  return failure(result.wasInterrupted());
}

/// Drops what only our writers read. The names of tensors and sizes stay.
static DictionaryAttr dropOwnAttrs(DictionaryAttr attributes) {
  NamedAttrList kept;
  for (NamedAttribute attribute : attributes) {
    StringRef name = attribute.getName();
    if (llvm::is_contained({nameAttrName, dimNamesAttrName, unsignedAttrName},
                           name) ||
        (!name.starts_with("paddle.") && !name.starts_with("onnx.")))
      kept.push_back(attribute);
  }
  return kept.getDictionary(attributes.getContext());
}

static void convertSignature(func::FuncOp function) {
  Builder b(function.getContext());
  auto convertPorts = [&](ArrayRef<Type> types,
                          MutableArrayRef<DictionaryAttr> attributes) {
    auto converted = llvm::map_to_vector(types, convertToSignless);
    for (auto [before, after, own] :
         llvm::zip_equal(types, converted, attributes)) {
      NamedAttrList list(own);
      if (before != after)
        list.set(unsignedAttrName, b.getUnitAttr());
      own = dropOwnAttrs(list.getDictionary(b.getContext()));
    }
    return converted;
  };
  SmallVector<DictionaryAttr> inputAttrs, outputAttrs;
  function.getAllArgAttrs(inputAttrs);
  function.getAllResultAttrs(outputAttrs);
  function.setType(
      b.getFunctionType(convertPorts(function.getArgumentTypes(), inputAttrs),
                        convertPorts(function.getResultTypes(), outputAttrs)));
  function.setAllArgAttrs(inputAttrs);
  function.setAllResultAttrs(outputAttrs);
  function->setDiscardableAttrs(
      dropOwnAttrs(function->getDiscardableAttrDictionary()));
}

/// Whether the function holds a paddle op, or an unsigned tensor that crosses
/// its own signature or that of a callee.
static bool needsConversion(func::FuncOp function) {
  auto holdsUnsigned = [](FunctionType type) {
    return llvm::any_of(
        llvm::concat<const Type>(type.getInputs(), type.getResults()),
        [](Type one) { return convertToSignless(one) != one; });
  };
  auto visit = [&](Operation *op) {
    auto call = dyn_cast<func::CallOp>(op);
    return isPaddleOp(op) || (call && holdsUnsigned(call.getCalleeType())) ||
                   isa_and_present<onnx::OnnxDialect>(op->getDialect())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return !function.isExternal() && (holdsUnsigned(function.getFunctionType()) ||
                                    function.walk(visit).wasInterrupted());
}

/// Folds the scalar arithmetic, and erases the assertions that always hold and
/// the tensors that only described sizes.
static void simplify(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  arith::IndexCastOp::getCanonicalizationPatterns(patterns, context);
  arith::XOrIOp::getCanonicalizationPatterns(patterns, context);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  // The function is right whether or not this reaches a fixed point.
  (void)applyPatternsGreedily(
      function, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}

namespace {
struct ConvertPaddleToLinalgPass
    : paddle::impl::ConvertPaddleToLinalgBase<ConvertPaddleToLinalgPass> {
  void runOnOperation() override {
    if (failed(convertModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult convertModule(ModuleOp module) {
    OpPassManager toPaddle(ModuleOp::getOperationName());
    if (holdsOpsOf(module, "dygraph"))
      toPaddle.addPass(createDygraphToStatic());
    toPaddle.addPass(createBindOnnxDefaults());
    toPaddle.addPass(createConvertOnnxToPaddle());
    if (failed(runPipeline(toPaddle, module)))
      return failure();

    auto functions = llvm::filter_to_vector(
        llvm::to_vector(module.getOps<func::FuncOp>()), needsConversion);
    for (func::FuncOp function : functions)
      if (failed(checkConvertible(function)) ||
          failed(decomposeOps(function, [](Operation *) { return false; })) ||
          failed(convertFunctionBody(function)))
        return failure();
    for (auto function : module.getOps<func::FuncOp>())
      convertSignature(function);
    llvm::for_each(functions, simplify);
    module->setDiscardableAttrs(
        dropOwnAttrs(module->getDiscardableAttrDictionary()));
    return success();
  }
};
} // namespace
