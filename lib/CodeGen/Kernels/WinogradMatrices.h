// The matrices of Winograd's minimal filtering along one axis.
//
// F(m, r) gives m outputs of a filter g of r taps from n = m + r - 1 inputs d,
// with n products: y = A [(G g) * (B d)]. It is Toom and Cook's polynomial
// product transposed, so the matrices follow from n points to interpolate at.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNELS_WINOGRADMATRICES_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNELS_WINOGRADMATRICES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::paddle {

struct WinogradMatrices {
  using Row = SmallVector<double, 8>;

  /// For at most 8 inputs.
  WinogradMatrices(int64_t outputs, int64_t taps);

  /// A is m x n, G is n x r, and B is n x n.
  SmallVector<Row> a, g, b;
  /// The first points come in this many pairs p, -p. The two rows of B and the
  /// two columns of A that a pair has differ only in every other sign.
  int64_t pairs;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNELS_WINOGRADMATRICES_H
