#include "Generator.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::paddle;

/// A generic over the site's output. `body` takes the elements of `inputs`.
static void createGeneric(const LinalgSite &site, ValueRange inputs,
                          function_ref<Value(ValueRange)> body) {
  ImplicitLocOpBuilder &b = site.builder;
  AffineMap map = AffineMap::getMultiDimMapWithTargets(
      site.order.size(),
      llvm::to_vector_of<unsigned>(invertPermutationVector(site.order)),
      b.getContext());
  linalg::GenericOp::create(
      b, inputs, site.output, SmallVector<AffineMap>(inputs.size() + 1, map),
      SmallVector<utils::IteratorType>(site.order.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location, ValueRange arguments) {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(nested.getInsertionBlock());
        linalg::YieldOp::create(b, body(arguments.drop_back()));
      });
}

void paddle::lowerFormulaToLinalg(const Formula &formula,
                                  const LinalgSite &site) {
  createGeneric(site, site.inputs, [&](ValueRange elements) {
    SmallVector<Value> inputs(1);
    llvm::append_range(inputs, elements);
    return emitFormula(site.builder, formula, inputs,
                       {.reportFault = site.reportFault});
  });
}

Formula Generator::wrap(Value value, Type type) {
  values.push_back(value);
  return Formula::input(values.size() - 1, type);
}

Value Generator::emit(const Formula &formula) {
  return emitFormula(site.builder, formula, values,
                     {.reportFault = site.reportFault});
}

Formula Generator::size(Dim dim) {
  return wrap(site.getSize(dim), site.builder.getI64Type());
}

void Generator::generate(function_ref<Formula(const Indices &)> element) {
  ImplicitLocOpBuilder &b = site.builder;
  createGeneric(site, {}, [&](ValueRange) {
    Indices indices;
    for (int64_t loop : invertPermutationVector(site.order))
      indices.push_back(
          wrap(arith::IndexCastOp::create(b, b.getI64Type(),
                                          linalg::IndexOp::create(b, loop)),
               b.getI64Type()));
    return emit(convert(element(indices), getResultType()));
  });
}

Formula Generator::load(unsigned input, const Indices &indices) {
  ImplicitLocOpBuilder &b = site.builder;
  auto positions =
      llvm::map_to_vector(indices, [&](const Formula &index) -> Value {
        return arith::IndexCastOp::create(b, b.getIndexType(), emit(index));
      });
  return wrap(memref::LoadOp::create(b, site.inputs[input], positions),
              getElementTypeOrSelf(getDataOperands(op)[input]));
}

Formula Generator::accumulate(
    ArrayRef<Range> ranges, const Formula &start,
    function_ref<Formula(const Formula &, const Indices &)> step,
    Indices outer) {
  if (ranges.empty())
    return step(start, outer);
  ImplicitLocOpBuilder &b = site.builder;
  auto loop =
      scf::ForOp::create(b, emit(ranges[0].first), emit(ranges[0].second),
                         site.getSize(1), emit(start));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBody());
  outer.push_back(wrap(loop.getInductionVar(), b.getI64Type()));
  Formula carried = wrap(loop.getRegionIterArg(0), start->type);
  scf::YieldOp::create(b, emit(accumulate(ranges.drop_front(), carried, step,
                                          std::move(outer))));
  return wrap(loop.getResult(0), start->type);
}
