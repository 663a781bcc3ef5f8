#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/Python/Export.h"
#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::paddle;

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
