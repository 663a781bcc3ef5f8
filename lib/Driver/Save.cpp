// Brings a model into the form that each format needs, and writes it.

#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Onnx/Export.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/Python/Export.h"
#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Bytecode/BytecodeWriter.h"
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

llvm::Error Model::saveText(StringRef path) const {
  return write(path, [&](raw_ostream &stream) {
    getModule().print(stream, OpPrintingFlags().enableDebugInfo());
    return llvm::Error::success();
  });
}

llvm::Error Model::saveOnnx(StringRef path, const SaveOptions &options) const {
  llvm::Expected<OwningOpRef<ModuleOp>> converted =
      runOnCopy([&](PassManager &pm) {
        if (holdsOpsOf(*module, "dygraph"))
          pm.addPass(createDygraphToStatic());
        // The paddle dialect is the way from one opset to another.
        if (options.opset != 0 && options.opset != onnx::getOpset(*module) &&
            holdsOpsOf(*module, "onnx")) {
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
  llvm::Expected<OwningOpRef<ModuleOp>> copy = runOnCopy([&](PassManager &pm) {
    pm.addPass(createDygraphToStatic());
    pm.addPass(createBindOnnxDefaults());
    pm.addPass(createConvertOnnxToPaddle());
    pm.addPass(createFoldConstants({.mayGrow = false}));
    return success();
  });
  if (!copy)
    return copy.takeError();
  return failed(decomposeOps(**copy, staysWholeInPaddle)) ||
                 failed(exportPaddle(**copy, path, format))
             ? takeErrors()
             : llvm::Error::success();
}

llvm::Error Model::savePython(StringRef path) const {
  registerPassesAndPipelines();
  auto converted = runOnCopy([](PassManager &pm) {
    pm.addPass(createBindOnnxDefaults());
    buildOptimizePipeline(pm, /*fuse=*/false);
    return success();
  });
  if (!converted)
    return converted.takeError();
  if (failed(decomposeOps(**converted, hasPythonSpelling)))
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
  return write(path, [&](raw_ostream &stream) {
    return failed(writeBytecodeToFile(getModule(), stream))
               ? llvm::createStringError("bytecode")
               : llvm::Error::success();
  });
}
