// The register tile: the innermost loop of every product. It knows nothing of
// tasks, outputs or launches, so a kernel may use as many as it likes.
//
// A tile of 2 rows by 2 vectors keeps four sums in registers. Each step of the
// depth loads two vectors of weights and broadcasts one element of each row:
//
//              w0 = panel[d][0]   w1 = panel[d][1]
//   row0[d]    s00 += row0[d]*w0  s01 += row0[d]*w1
//   row1[d]    s10 += row1[d]*w0  s11 += row1[d]*w1
//
// So the left side needs no packing, and its rows may lie anywhere. For narrow
// types, read "a group of steps that fills 32 bits" for each element (Dot.h).

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_TILE_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_TILE_H

#include "Vectors.h"

namespace mlir::paddle {

/// The element types of a product, and the size of its tile. An operand that is
/// narrower than the accumulator is widened as it is loaded.
struct TileSpec {
  Type lhs, rhs, accumulator;
  int64_t rows, vectors;
  Dot dot = {};

  /// Every height that `getTallest` gives divides this.
  static constexpr int64_t rowQuantum = 24;
  /// How many vectors wide a tile on `target` is best.
  static int64_t getBestVectors(const Target &target);
  /// The tallest tile of this width that the registers hold.
  static TileSpec getTallest(const Target &target, Type lhs, Type rhs,
                             int64_t vectors, Dot dot = {});
};

constexpr int64_t cacheLineBytes = 64;

/// Asks the second-level cache for `count` elements. They need not exist.
void emitPrefetch(Kernel &k, Address first, int64_t count);

/// Memory that a tile asks the cache for while it computes. The address moves
/// on by `pace` elements with each step, which is at most `fastestPace`.
struct Prefetch {
  Address start = {};
  Index pace = 0;
  int64_t fastestPace = 0;
};

struct TileOperands {
  /// The first element of each row, and the distance to its next.
  Addresses rows;
  Dim stride;
  /// [depth / step][vectors * lanes][step], as Packing.h leaves it.
  Address panel;
  Dim depth;
  Prefetch prefetch = {};
  /// How many steps to take, if only the kernel knows.
  std::optional<Index> steps = {};
};

/// The sums of a tile are listed row by row.
Values getZeroSums(VectorKernel &k, const TileSpec &spec);
/// Returns `sums` plus the product of the operands.
Values emitTile(VectorKernel &k, const TileSpec &spec,
                const TileOperands &operands, const Values &sums);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_TILE_H
