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

SmallVector<Value> Generator::emitPositions(const Indices &indices) {
  ImplicitLocOpBuilder &b = site.builder;
  return llvm::map_to_vector(indices, [&](const Formula &index) -> Value {
    return arith::IndexCastOp::create(b, b.getIndexType(), emit(index));
  });
}

Formula Generator::load(unsigned input, const Indices &indices) {
  return wrap(memref::LoadOp::create(site.builder, site.inputs[input],
                                     emitPositions(indices)),
              getElementTypeOrSelf(getDataOperands(op)[input]));
}

Formula Generator::loadResult(const Indices &indices) {
  return wrap(
      memref::LoadOp::create(site.builder, site.output, emitPositions(indices)),
      getResultType());
}

void Generator::store(const Formula &value, const Indices &indices) {
  Value element = emit(convert(value, getResultType()));
  memref::StoreOp::create(site.builder, element, site.output,
                          emitPositions(indices));
}

Formula Generator::checkIndex(const Formula &index, Dim dim) {
  Formula limit = size(dim), wide = convert(index, limit->type);
  wide = select(wide < 0, wide + limit, wide);
  Formula isOutside = (wide < 0) | !(wide < limit);
  reportFault(isOutside);
  return select(isOutside, 0, wide);
}

SmallVector<Generator::Range> Generator::cover(ArrayRef<Dim> sizes) {
  return llvm::map_to_vector(
      sizes, [&](Dim dim) { return Range(size(0), size(dim)); });
}

void Generator::forEach(ArrayRef<Range> ranges,
                        function_ref<void(const Indices &)> body) {
  accumulate(ranges, size(0), [&](const Formula &unused, const Indices &at) {
    body(at);
    return unused;
  });
}

void Generator::when(const Formula &condition, function_ref<void()> body) {
  auto branch = scf::IfOp::create(site.builder, emit(condition));
  OpBuilder::InsertionGuard guard(site.builder);
  site.builder.setInsertionPointToStart(branch.thenBlock());
  body();
}

Generator::Indices
Generator::repeat(const Indices &state,
                  function_ref<Formula(const Indices &)> goesOn,
                  function_ref<Indices(const Indices &)> step) {
  ImplicitLocOpBuilder &b = site.builder;
  auto emitAll = [&](const Indices &formulas) {
    return llvm::map_to_vector(formulas,
                               [&](const Formula &one) { return emit(one); });
  };
  auto wrapAll = [&](ValueRange carried) {
    Indices formulas;
    for (auto [value, like] : llvm::zip_equal(carried, state))
      formulas.push_back(wrap(value, like->type));
    return formulas;
  };
  SmallVector<Value> start = emitAll(state);
  SmallVector<Type> types(ValueRange(start).getTypes());
  SmallVector<Location> locs(types.size(), b.getLoc());
  auto loop = scf::WhileOp::create(b, types, start);
  OpBuilder::InsertionGuard guard(b);
  ValueRange before =
      b.createBlock(&loop.getBefore(), {}, types, locs)->getArguments();
  scf::ConditionOp::create(b, emit(goesOn(wrapAll(before))), before);
  ValueRange after =
      b.createBlock(&loop.getAfter(), {}, types, locs)->getArguments();
  scf::YieldOp::create(b, emitAll(step(wrapAll(after))));
  return wrapAll(loop.getResults());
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
