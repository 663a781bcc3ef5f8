#include "Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::paddle;

/// More rows would run out of registers for their addresses.
constexpr int64_t maxRows = 8;

int64_t TileSpec::getBestVectors(const Target &target) {
  return target.vectorRegisters >= 32 ? 3 : 2;
}

TileSpec TileSpec::getTallest(const Target &target, Type lhs, Type rhs,
                              int64_t vectors, Dot dot) {
  // Beside the sums, the registers hold one step's weights and one element, and
  // a product unless the same instruction adds it.
  int64_t others =
              vectors + (dot.isInteger() && dot.kind != Dot::Bytes ? 2 : 1),
          rows = std::min(maxRows, (target.vectorRegisters - others) / vectors);
  while (rowQuantum % rows != 0)
    --rows;
  Builder builder(lhs.getContext());
  return {lhs,
          rhs,
          dot.isInteger() ? Type(builder.getI32Type()) : builder.getF32Type(),
          rows,
          vectors,
          dot};
}

Values paddle::getZeroSums(VectorKernel &k, const TileSpec &spec) {
  Value zeros = arith::ConstantOp::create(
      k.b, k.b.getZeroAttr(k.type.clone(spec.accumulator)));
  return Values(spec.rows * spec.vectors, zeros);
}

void paddle::emitPrefetch(Kernel &k, Address first, int64_t count) {
  for (int64_t i = 0; i < count;
       i += cacheLineBytes / getByteWidth(first.element))
    LLVM::Prefetch::create(k.b, k.advance(first, i).pointer, /*rw=*/0,
                           /*hint=*/2, /*cache=*/1);
}

static Value loadWeights(VectorKernel &k, const TileSpec &spec, Address first) {
  if (spec.dot.getStep() == 1)
    return k.loadAs(spec.accumulator, first, {0, k.lanes});
  if (spec.dot.kind != Dot::Pairs)
    return k.loadStored({first.pointer, k.b.getI32Type()}, {0, k.lanes});
  auto pairs = VectorType::get(2 * k.lanes, k.b.getI8Type());
  return arith::ExtSIOp::create(
      k.b, pairs.clone(k.b.getI16Type()),
      LLVM::LoadOp::create(k.b, pairs, first.pointer, /*alignment=*/1));
}

static Value broadcastGroup(VectorKernel &k, const TileSpec &spec,
                            Address first) {
  return spec.dot.getStep() == 1
             ? k.loadAs(spec.accumulator, first, {}, /*stride=*/0)
             : k.broadcastWord(first);
}

Values paddle::emitTile(VectorKernel &k, const TileSpec &spec,
                        const TileOperands &operands, const Values &sums) {
  assert(operands.panel.element == spec.rhs &&
         operands.rows.front().element == spec.lhs);
  Index stride = k.size(operands.stride);
  int64_t group = spec.dot.getStep();
  // Across steps of a dynamic stride, LLVM hoists the loads and spills them.
  Index depth = operands.steps ? *operands.steps : k.size(operands.depth);
  // It also spills when it regroups the separate additions of several steps.
  bool addsApart =
      spec.dot.kind == Dot::Pairs || spec.dot.kind == Dot::Integers;
  int64_t unroll =
      depth.isConstant() && stride.isConstant() && !addsApart ? 4 : 1;
  while (depth.getConstant() / group % unroll != 0)
    --unroll;
  unroll *= group;
  return k.loop(0, depth, unroll, sums, [&](Index first, Values sums) {
    Address panel = k.advance(operands.panel, first * (spec.vectors * k.lanes));
    Index offset = first * stride;
    if (const Prefetch &ahead = operands.prefetch; ahead.fastestPace > 0)
      emitPrefetch(k, k.advance(ahead.start, first * ahead.pace),
                   unroll * ahead.fastestPace);
    for (int64_t step = 0; step < unroll; step += group) {
      Values weights;
      for (int64_t j = 0; j < spec.vectors; ++j)
        weights.push_back(loadWeights(
            k, spec,
            k.advance(panel, (step * spec.vectors + j * group) * k.lanes)));
      for (int64_t i = 0; i < spec.rows; ++i) {
        Value element = broadcastGroup(
            k, spec, k.advance(operands.rows[i], offset + step * stride));
        for (int64_t j = 0; j < spec.vectors; ++j) {
          Value &sum = sums[i * spec.vectors + j];
          sum = spec.dot.emit(k.b, k.entry.target, element, weights[j], sum);
        }
      }
    }
    return sums;
  });
}
