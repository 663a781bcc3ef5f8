// What the entries of Composite.td are compiled with.

#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

using Integers = SmallVector<int64_t>;

static Expr operandOrNull(GraphBuilder &b, ValueRange operands,
                          size_t position) {
  return position < operands.size() ? Expr(b, operands[position]) : Expr();
}

template <typename AttrType>
static AttrType storedOr(AttrType stored, Attribute fallback) {
  return stored ? stored : cast<AttrType>(fallback);
}

static Exprs asResults(const Expr &result) { return {result}; }
static Exprs asResults(Exprs results) { return results; }

/// The results have the shapes of the decomposition's, which is built in a
/// block of its own and then dropped. Its run-time checks are not passed on,
/// since a composite is always decomposed before code is generated.
static LogicalResult
inferComposite(ValueRange operands, Inference &in,
               function_ref<Exprs(GraphBuilder &)> expand) {
  Block scratch;
  OpBuilder builder(operands.front().getContext());
  builder.setInsertionPointToEnd(&scratch);
  GraphBuilder b(builder, in.getAnalysis(), builder.getUnknownLoc());
  auto results = llvm::to_vector_of<Value>(expand(b));
  if (b.hasFailed())
    (void)in.fail("cannot be decomposed: " + b.getError());
  else
    for (Value result : results)
      in.addResult(in.getShape(result), getElementTypeOrSelf(result));
  b.rollBack();
  return success(in.getError().empty());
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Composite.cpp.inc"

void PaddleDialect::addCompositeOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Composite.cpp.inc"
      >();
}
