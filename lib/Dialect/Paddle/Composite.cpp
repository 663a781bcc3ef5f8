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

LogicalResult CheckOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> holds = in.getElements(op.getCondition(), "a condition");
  if (failed(holds) || holds->size() != 1)
    return in.fail("needs one condition");
  // A check's message is a format, in which braces have a meaning.
  std::string message = ("fails: " + op.getMessage()).str();
  llvm::replace(message, '{', '(');
  llvm::replace(message, '}', ')');
  in.require({holds->front() - 1, message, 0, 0});
  return in.setResult(in.getShape(op.getX()), op.getX());
}

/// The offset grows by 0 wherever the check has passed. Until the condition is
/// known, that keeps rewrites from taking the op for an identity.
std::optional<Layout> CheckOp::getView(const Layout &source,
                                       ShapeAnalysis &shapes) {
  Layout view = source;
  view.offset = view.offset + shapes.getElements(getCondition()).front() - 1;
  return view;
}

SmallVector<Value> CheckOp::decompose(GraphBuilder &b) {
  // Some runtimes do not check the indices of a tensor that is empty.
  Expr index =
      Expr(b, b.integers({0})).gather((~Expr(b, getCondition())).toI64());
  return {Expr(b, getX()).unsqueeze({0}).gather(index)};
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Composite.cpp.inc"

void PaddleDialect::addCompositeOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Composite.cpp.inc"
      >();
}
