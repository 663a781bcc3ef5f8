// Brings a model into the form that each format needs, and writes it.

#include "Weights.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Onnx/Export.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/Paddle/NativeOps.h"
#include "paddle-mlir/Format/Python/Export.h"
#include "paddle-mlir/Format/StoredIr.h"
#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Transforms/Passes.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

static llvm::Error write(StringRef path,
                         std::function<llvm::Error(raw_ostream &)> contents) {
  if (llvm::Error error = writeFile(path, std::move(contents)))
    return llvm::createStringError("error: cannot write " +
                                   llvm::toString(std::move(error)));
  return llvm::Error::success();
}

/// Paddle's files and Python get slice bounds of 32 bits. A larger one becomes
/// "to the end", which it may not be on an axis of unknown size.
static void warnOfWideSlices(ModuleOp module) {
  auto isWide = [](int64_t bound) {
    return (bound > INT32_MAX || bound < INT32_MIN) && bound < maxTensorBytes &&
           bound > -maxTensorBytes;
  };
  module.walk([&](SliceOp slice) {
    auto type = cast<ShapedType>(slice.getX().getType());
    if (type.hasStaticShape() && type.getNumElements() <= INT32_MAX)
      return;
    for (Value bounds : {slice.getStarts(), slice.getEnds()})
      if (std::optional<HostTensor> known = HostTensor::get(bounds);
          known && llvm::any_of(known->getIntegers(), isWide))
        emitWarning(slice.getLoc(),
                    "this slice's bounds are cut to 32 bits, so the file is "
                    "wrong for an axis of 2^31 elements or more");
  });
}

static bool isSizeOfInput(Dim size) {
  ArrayRef<Dim::Term> terms = size.getTerms();
  return terms.size() == 1 && terms[0].factors.size() == 1 &&
         isa_and_present<BlockArgument>(terms[0].factors[0]->source);
}

/// Paddle keeps an axis that turns out not to be 1, where ONNX fails.
static void warnOfOpenSqueezes(ModuleOp module) {
  ShapeAnalysis shapes;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (std::string error; failed(shapes.add(op, error)))
      return WalkResult::interrupt();
    if (auto squeeze = dyn_cast<SqueezeOp>(op);
        squeeze && !squeeze.getIfOne() && squeeze.getType().hasRank())
      for (int64_t axis : squeeze.getAxis())
        if (Value x = squeeze.getX();
            isSizeOfInput(shapes.getShape(x)[resolveAxis(x, axis)]))
          emitWarning(op->getLoc())
              << "onnxruntime cannot run the file unless this squeeze finds "
                 "size 1 on axis "
              << axis;
    return WalkResult::advance();
  });
}

static bool holdsOtherOpset(ModuleOp module, int64_t opset) {
  return module
      .walk([&](Operation *op) -> WalkResult {
        return failure(isa_and_present<onnx::OnnxDialect>(op->getDialect()) &&
                       onnx::getOpset(op) != opset);
      })
      .wasInterrupted();
}

llvm::Error Model::toBytecode(raw_ostream &stream) const {
  if (llvm::Error error = checkWeightFiles(getModule().getContext()))
    return error;
  return failed(writeStoredIr(getModule(), stream)) ? takeErrors()
                                                    : llvm::Error::success();
}

llvm::Error Model::saveText(StringRef path) const {
  if (llvm::Error error = checkWeightFiles(getModule().getContext()))
    return error;
  return write(path, [&](raw_ostream &stream) {
    getModule().print(stream, OpPrintingFlags().enableDebugInfo());
    return llvm::Error::success();
  });
}

llvm::Error Model::saveOnnx(StringRef path, const SaveOptions &options) const {
  TemporaryWeights folded(getModule().getContext());
  if (!getModule()->hasAttr(onnx::opsetAttrName))
    warnOfOpenSqueezes(getModule());
  llvm::Expected<OwningOpRef<ModuleOp>> converted =
      runOnCopy([&](PassManager &pm) {
        if (!llvm::hasSingleElement(getModule().getOps<func::FuncOp>()))
          pm.addPass(createInlineCalls());
        if (holdsOpsOf(*module, "dygraph"))
          pm.addPass(createDygraphToStatic());
        // The paddle dialect is the way from one opset to another.
        if (options.opset != 0 && holdsOtherOpset(*module, options.opset)) {
          pm.addPass(createConvertOnnxToPaddle(
              {.keepWhole = true, .opset = options.opset}));
          pm.addPass(createFoldConstants());
        }
        bool converts = !pm.empty() || holdsOpsOf(*module, "paddle");
        pm.addPass(createConvertPaddleToOnnx({options.opset}));
        if (converts)
          pm.addPass(createCSEPass());
        return success();
      });
  if (!converted)
    return converted.takeError();
  return failed(exportOnnx(**converted, path, options.externalData))
             ? takeErrors()
             : llvm::Error::success();
}

llvm::Error Model::savePaddle(StringRef path, PaddleFormat format) const {
  TemporaryWeights folded(getModule().getContext());
  llvm::Expected<OwningOpRef<ModuleOp>> copy = runOnCopy([&](PassManager &pm) {
    pm.addPass(createInlineCalls());
    pm.addPass(createDygraphToStatic());
    pm.addPass(createBindOnnxDefaults());
    pm.addPass(createConvertOnnxToPaddle());
    pm.addPass(createFoldConstants({.mayGrow = false}));
    return success();
  });
  if (!copy)
    return copy.takeError();
  warnOfWideSlices(**copy);
  if (format == PaddleFormat::ProgramDesc)
    keepNativeOps(**copy);
  return failed(decomposeOps(**copy, staysWholeInPaddle)) ||
                 failed(exportPaddle(**copy, path, format))
             ? takeErrors()
             : llvm::Error::success();
}

llvm::Error Model::savePython(StringRef path) const {
  TemporaryWeights folded(getModule().getContext());
  registerPassesAndPipelines();
  auto converted = runOnCopy([](PassManager &pm) {
    pm.addPass(createBindOnnxDefaults());
    buildOptimizePipeline(pm, /*fuse=*/false);
    return success();
  });
  if (!converted)
    return converted.takeError();
  warnOfWideSlices(**converted);
  if (failed(decomposeOps(**converted, hasPythonSpelling)) ||
      failed(legalizeForPython(**converted)))
    return takeErrors();
  auto layered = runOnCopy(
      [](PassManager &pm) {
        return parsePassPipeline(
            "paddle-fold-constants,static-to-dygraph,remove-default-attrs", pm);
      },
      **converted);
  if (!layered)
    return layered.takeError();
  return failed(exportPython(**layered, path)) ? takeErrors()
                                               : llvm::Error::success();
}

llvm::Error Model::save(StringRef path, const SaveOptions &options) const {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".onnx")
    return saveOnnx(path, options);
  if (options.opset != 0 || options.externalData)
    return llvm::createStringError(
        "error: an opset and external data are only for .onnx files");
  if (extension == ".py")
    return savePython(path);
  if (extension == ".pdmodel" || extension == ".json")
    return savePaddle(path, extension == ".json" ? PaddleFormat::Pir
                                                 : PaddleFormat::ProgramDesc);
  if (extension == ".mlir")
    return saveText(path);
  if (extension != ".mlirbc")
    return llvm::createStringError(
        "error: cannot write '" + path +
        "': the formats that can be written are "
        ".onnx, .pdmodel, .json, .py, .mlir and .mlirbc");
  if (llvm::Error error = checkWeightFiles(getModule().getContext()))
    return error;
  return write(path, [&](raw_ostream &stream) { return toBytecode(stream); });
}
