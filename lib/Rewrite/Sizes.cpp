// Turns a symbolic size into ops that compute it when the model runs. A size
// that a tensor at hand has is read from that tensor. Any other is put together
// from its parts, down to the sizes of the model's inputs.

#include "Pattern.h"
#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct SizeBuilder {
  Expr build(Dim size);
  Expr build(const DimAtom &atom);
  /// Null unless a source holds `size`, as one of its sizes or elements.
  Expr find(function_ref<bool(Dim)> isWanted);

  GraphBuilder &b;
  SmallVector<Value> sources;
};
} // namespace

Expr SizeBuilder::find(function_ref<bool(Dim)> isWanted) {
  for (Value source : sources) {
    if (!isa<RankedTensorType>(source.getType()))
      continue;
    for (auto [axis, size] : llvm::enumerate(b.getShapes().getShape(source)))
      if (isWanted(size))
        return Expr(b, source).size(static_cast<int64_t>(axis));
    if (ShapeAnalysis::hasElements(source))
      for (auto [i, element] :
           llvm::enumerate(b.getShapes().getElements(source)))
        if (isWanted(element))
          return Expr(b, b.reshape(source, {-1}))
              .at(0, static_cast<int64_t>(i))
              .toI64();
  }
  return {};
}

Expr SizeBuilder::build(const DimAtom &atom) {
  if (Expr found = find([&](Dim size) {
        ArrayRef<Dim::Term> terms = size.getTerms();
        return size.getOffset() == 0 && terms.size() == 1 &&
               terms[0].coefficient == 1 &&
               ArrayRef(terms[0].factors) == ArrayRef<const DimAtom *>(&atom);
      }))
    return found;
  auto x = llvm::map_to_vector(atom.operands,
                               [&](Dim operand) { return build(operand); });
  switch (atom.kind) {
  case DimAtom::FloorDiv:
    return floorDivide(x[0], x[1]);
  case DimAtom::Min:
    return min(x[0], x[1]);
  case DimAtom::IfZero:
    return where(equal(x[0], 0), x[1], x[2]);
  case DimAtom::Broadcast:
    return where(equal(x[0], 1), x[1], x[0]);
  case DimAtom::Scale:
    return (x[0].cast(b.getBuilder().getF32Type()) * atom.factor).toI64();
  default:
    return {b, b.fail("a size cannot be read from the tensors of the match")};
  }
}

Expr SizeBuilder::build(Dim size) {
  Expr sum = Expr::number(b, static_cast<double>(size.getOffset()));
  if (size.isConstant())
    return sum;
  if (Expr found = find([&](Dim other) { return other == size; }))
    return found;
  for (const Dim::Term &term : size.getTerms()) {
    Expr product = Expr::number(b, static_cast<double>(term.coefficient));
    for (const DimAtom *factor : term.factors)
      product = product * build(*factor);
    sum = sum + product;
  }
  return sum;
}

Value paddle::buildSizes(NativeCall &call, ArrayRef<Dim> sizes,
                         ValueRange sources) {
  GraphBuilder &b = *call.builder;
  if (llvm::all_of(sizes, std::mem_fn(&Dim::isConstant)))
    return b.integers(llvm::map_to_vector(sizes, std::mem_fn(&Dim::getOffset)));
  // The pattern's variables outlive the rewrite, as the matched ops do not.
  SizeBuilder builder = {b, sources};
  for (Operation &op : call.pass->pattern->op->getRegion(0).front())
    if (isa<pdl::OperandOp, pdl::OperandsOp>(op))
      appendValues(call.pass->match->lookup(op.getResult(0)), builder.sources);
  llvm::append_range(
      builder.sources,
      call.pass->root->getParentOfType<func::FuncOp>().getArguments());
  // A constant is kept apart, since a double does not hold every i64.
  return b.create<ConcatOp>(llvm::map_to_vector(sizes, [&](Dim size) -> Value {
    return size.isConstant() ? b.integers(size.getOffset())
                             : Value(Expr::list(b, builder.build(size)));
  }));
}
