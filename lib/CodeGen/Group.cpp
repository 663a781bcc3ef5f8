#include "Group.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

Value Group::getYielded() const {
  return op->getRegion(0).front().getTerminator()->getOperand(0);
}

Group::Group(FusedOp op, const StageContext &context)
    : StageContext(context), op(op), shape(shapes.getShape(op.getResult(0))),
      formula(Formula::input(0, getElementTypeOrSelf(op.getResult(0)))) {
  DenseMap<Value, Formula> formulas;
  auto read = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    if (std::optional<HostTensor> constant = HostTensor::get(value);
        constant && constant->isSplat())
      return Formula::literal((*constant)[0], type);
    if (!formulas.contains(value)) {
      sources.push_back(lookOutOfFused(value));
      formulas.try_emplace(value, Formula::input(sources.size(), type));
    }
    return formulas.at(value);
  };
  for (Operation &inner : op.getBody()->without_terminator())
    if (!isa<ElementwiseOpInterface>(inner))
      anchor = &inner;
  bool reduces = isa_and_present<ReduceOpInterface>(anchor);
  formulaShape = reduces ? shapes.getShape(anchor->getOperand(0)) : shape;
  for (Operation &inner : op.getBody()->without_terminator()) {
    Value result = inner.getResult(0);
    if (reduces && &inner == anchor) {
      formula = read(anchor->getOperand(0));
      break;
    }
    // The anchor's kernel widens its operands by itself.
    if (anchor && !reduces && llvm::is_contained(anchor->getOperands(), result))
      continue;
    formula = &inner == anchor
                  ? Formula::input(0, getElementTypeOrSelf(result))
                  : applyFormula(
                        &inner, llvm::map_to_vector(inner.getOperands(), read));
    formulas.try_emplace(result, formula);
  }
}

/// Finds the tensors whose elements a size is read from.
static void collectSources(Dim dim, DenseSet<const DimAtom *> &seen,
                           DenseSet<Value> &sources) {
  for (const Dim::Term &term : dim.getTerms()) {
    for (const DimAtom *atom : term.factors) {
      if (!atom->readsData || !seen.insert(atom).second)
        continue;
      if (atom->kind == DimAtom::Element)
        sources.insert(atom->source);
      for (Dim operand : atom->operands)
        collectSources(operand, seen, sources);
    }
  }
}

DenseSet<Value> paddle::findStoredValues(func::FuncOp model,
                                         ShapeAnalysis &shapes) {
  DenseSet<Value> stored;
  DenseSet<const DimAtom *> seen;
  model.walk([&](Operation *op) {
    if (isa<FusedOp, ShapeOp>(op))
      return;
    if (!isa<ShapeOpInterface>(op))
      return stored.insert_range(op->getOperands());
    for (Value operand :
         op->getOperands().drop_front(getDataOperands(op).size()))
      for (Dim element : shapes.getElements(operand))
        collectSources(element, seen, stored);
  });
  return stored;
}

DenseSet<Value> paddle::findReadValues(func::FuncOp model,
                                       ShapeAnalysis &shapes) {
  DenseSet<Value> read = findStoredValues(model, shapes);
  SmallVector<Operation *> ops;
  model.walk([&](ShapeOpInterface op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops))
    if (read.contains(op->getResult(0)))
      for (Value operand : getDataOperands(op))
        read.insert(lookOutOfFused(operand));
  return read;
}
