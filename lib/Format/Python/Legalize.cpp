// Written Python runs on Paddle's kernels, but its API reaches fewer of them.

#include "paddle-mlir/Format/Paddle/Legalize.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/RewriteOps.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"
#include "paddle-mlir/Format/Python/Export.h"

using namespace mlir;
using namespace mlir::paddle;

LogicalResult paddle::legalizeForPython(ModuleOp module) {
  return rewriteOps(module, [](Operation *op, GraphBuilder &b) -> Value {
    if (isa<NmsOp>(op))
      return buildNmsByLoop(b, op);
    if (auto nearest = dyn_cast<NearestInterpOp>(op);
        nearest && nearest.getCoordinateMode() == "align_corners")
      return buildResizeByGather(b, nearest.getX(), getResizeOptions(op));
    return legalizeForPaddle(op, b);
  });
}
