#include "Generator.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::paddle;

/// A generic over the site's output. `body` takes the elements of `inputs`.
/// Returns the result if the output is a tensor, and else null.
static Value createGeneric(const LinalgSite &site, ValueRange inputs,
                           function_ref<Value(ValueRange)> body) {
  ImplicitLocOpBuilder &b = site.builder;
  AffineMap map = AffineMap::getMultiDimMapWithTargets(
      site.order.size(),
      llvm::to_vector_of<unsigned>(invertPermutationVector(site.order)),
      b.getContext());
  SmallVector<Type, 1> results;
  if (isa<TensorType>(site.output.getType()))
    results.push_back(site.output.getType());
  auto generic = linalg::GenericOp::create(
      b, results, inputs, site.output,
      SmallVector<AffineMap>(inputs.size() + 1, map),
      SmallVector<utils::IteratorType>(site.order.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location, ValueRange arguments) {
        OpBuilder::InsertionGuard guard(b);
        b.setInsertionPointToEnd(nested.getInsertionBlock());
        linalg::YieldOp::create(b, body(arguments.drop_back()));
      });
  return results.empty() ? Value() : generic.getResult(0);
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
                     {.reportFault = site.reportFault, .portable = onTensors});
}

Formula Generator::size(Dim dim) {
  return wrap(site.getSize(dim), site.builder.getI64Type());
}

void Generator::generate(function_ref<Formula(const Indices &)> element) {
  ImplicitLocOpBuilder &b = site.builder;
  if (site.shareLines && !site.order.empty()) {
    int64_t axis = site.order.back();
    Value end = arith::IndexCastOp::create(
        b, b.getI64Type(), b.createOrFold<memref::DimOp>(site.output, axis));
    return forEachLine({}, axis, [&](Indices at) {
      forEach({{size(0), wrap(end, b.getI64Type())}}, [&](const Indices &i) {
        at[axis] = i[0];
        store(element(at), at);
      });
    });
  }
  result = nullptr;
  result = createGeneric(site, {}, [&](ValueRange) {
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

Value Generator::read(Value source, const Indices &indices) {
  SmallVector<Value> positions = emitPositions(indices);
  if (onTensors)
    return tensor::ExtractOp::create(site.builder, source, positions);
  return memref::LoadOp::create(site.builder, source, positions);
}

SmallVector<Value> Generator::withResult(ValueRange carried) const {
  SmallVector<Value> all(carried);
  if (result)
    all.push_back(result);
  return all;
}

ValueRange Generator::takeResult(ValueRange carried) {
  if (!result)
    return carried;
  result = carried.back();
  return carried.drop_back();
}

Formula Generator::load(unsigned input, const Indices &indices) {
  return wrap(read(site.inputs[input], indices),
              getElementTypeOrSelf(getDataOperands(op)[input]));
}

Formula Generator::loadResult(const Indices &indices) {
  return wrap(read(onTensors ? result : site.output, indices), getResultType());
}

void Generator::store(const Formula &value, const Indices &indices) {
  Value element = emit(convert(value, getResultType()));
  SmallVector<Value> positions = emitPositions(indices);
  if (onTensors)
    result = tensor::InsertOp::create(site.builder, element, result, positions);
  else
    memref::StoreOp::create(site.builder, element, site.output, positions);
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

void Generator::forEachLine(Shape shape, int64_t axis,
                            function_ref<void(const Indices &)> body) {
  if (!site.shareLines) {
    shape[axis] = 1;
    return forEach(cover(shape), body);
  }
  site.shareLines(axis, [&](ValueRange first) {
    Indices at;
    for (Value index : first)
      at.push_back(wrap(index, index.getType()));
    body(at);
  });
}

void Generator::startFromOperand() {
  if (!site.isPrefilled)
    generate([&](const Indices &at) { return load(0, at); });
}

void Generator::update(const Formula &value, const Indices &indices) {
  if (site.beforeUpdate)
    site.beforeUpdate(llvm::map_to_vector(
        indices, [&](const Formula &index) { return emit(index); }));
  store(value, indices);
}

void Generator::when(const Formula &condition, function_ref<void()> body) {
  ImplicitLocOpBuilder &b = site.builder;
  SmallVector<Value> unchanged = withResult({});
  auto branch =
      scf::IfOp::create(b, ValueRange(unchanged).getTypes(), emit(condition),
                        /*withElseRegion=*/!unchanged.empty());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  body();
  if (unchanged.empty())
    return;
  scf::YieldOp::create(b, result);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, unchanged);
  result = branch.getResult(0);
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
    for (auto [value, like] : llvm::zip_equal(takeResult(carried), state))
      formulas.push_back(wrap(value, like->type));
    return formulas;
  };
  SmallVector<Value> start = withResult(emitAll(state));
  SmallVector<Type> types(ValueRange(start).getTypes());
  SmallVector<Location> locs(types.size(), b.getLoc());
  auto loop = scf::WhileOp::create(b, types, start);
  OpBuilder::InsertionGuard guard(b);
  ValueRange before =
      b.createBlock(&loop.getBefore(), {}, types, locs)->getArguments();
  scf::ConditionOp::create(b, emit(goesOn(wrapAll(before))), before);
  ValueRange after =
      b.createBlock(&loop.getAfter(), {}, types, locs)->getArguments();
  scf::YieldOp::create(b, withResult(emitAll(step(wrapAll(after)))));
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
                         site.getSize(1), withResult(emit(start)));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBody());
  outer.push_back(wrap(loop.getInductionVar(), b.getI64Type()));
  Formula carried =
      wrap(takeResult(loop.getRegionIterArgs()).front(), start->type);
  Value next =
      emit(accumulate(ranges.drop_front(), carried, step, std::move(outer)));
  scf::YieldOp::create(b, withResult(next));
  return wrap(takeResult(loop.getResults()).front(), start->type);
}
