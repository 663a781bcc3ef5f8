// The kinds of kernel that a group can be given. A new kind is a generator in
// Kernels.h and one entry in Catalog.cpp, which every stage then consults.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_CATALOG_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_CATALOG_H

#include "../Group.h"
#include "Kernels.h"

namespace mlir::paddle {

/// The axes of a tensor from the outermost in memory to the innermost. An empty
/// order is row-major.
using Order = SmallVector<int64_t>;
using LayoutOf = function_ref<Layout(Value)>;

struct KernelKind {
  /// The `kernel` and `tile` of the groups that have it. Most have no tile.
  StringLiteral name;
  int64_t tile = 0;
  /// Whether it may be chosen at -O0.
  bool isPlain = false;
  /// Its cost counts as this much higher when kinds are compared.
  double handicap = 1;
  /// In multiply-adds of full vectors, or nothing if it cannot compute the
  /// group.
  std::optional<double> (*estimateCost)(const Group &);
  /// Whether the anchor's first operand must have contiguous channels.
  bool (*readsChannelsTogether)(const Group &) = nullptr;
  /// The one order in which it can write its result, if it cannot write any.
  Order (*getOnlyOrder)(const Group &, LayoutOf) = nullptr;
  /// Else, the layouts whose order the result had best keep.
  SmallVector<Layout> (*getModels)(const Group &, LayoutOf) = nullptr;
  /// Whether it stores each element just once, so that the result may take the
  /// place of a tensor that the epilogue reads.
  bool (*worksInPlace)(const Group &) = nullptr;
  /// The epilogue holds the output. Null if the result is one of the sources.
  void (*emit)(EntryFunction &, const Group &, const Epilogue &) = nullptr;
};

/// Of two that cost the same, the earlier is chosen.
ArrayRef<KernelKind> getKernelKinds();
/// The kind that the group's attributes name, or null.
const KernelKind *findKernelKind(FusedOp group);

/// The `cost` attribute for an estimate.
inline int64_t roundCost(double cost) {
  return std::llround(std::clamp(cost, 0.0, 1e18));
}

/// For a kind without `emit`: the source that the result is a broadcast of.
Value getViewedSource(const Group &group);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_CATALOG_H
