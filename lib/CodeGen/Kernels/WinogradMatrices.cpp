#include "WinogradMatrices.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;
using Row = WinogradMatrices::Row;

/// The coefficients of the product of all (x - root), from the lowest power.
static Row expandRoots(ArrayRef<double> roots) {
  Row product = {1};
  for (double root : roots) {
    product.insert(product.begin(), 0);
    for (size_t i = 0; i + 1 < product.size(); ++i)
      product[i] -= root * product[i + 1];
  }
  return product;
}

/// The positive points. Among the multiples of 1/8, whose powers are exact in
/// f32, these magnify the rounding of the products about the least. With 6
/// inputs the usual 1 and 2 would double the error along each axis.
static Row choosePoints(int64_t inputs) {
  if (inputs <= 4)
    return Row((inputs - 1) / 2, 1);
  if (inputs <= 6)
    return {0.625, 1.5};
  return inputs == 7 ? Row{0.375, 0.875, 1.625} : Row{0.5, 1, 2};
}

WinogradMatrices::WinogradMatrices(int64_t outputs, int64_t taps)
    : a(outputs), pairs((outputs + taps - 2) / 2) {
  int64_t inputs = outputs + taps - 1;
  Row points;
  for (double magnitude : choosePoints(inputs))
    points.append({magnitude, -magnitude});
  points.resize(inputs - 1, 0);
  for (double point : points) {
    Row others = points;
    llvm::erase(others, point);
    double scale = 1;
    for (double other : others)
      scale *= point - other;
    b.emplace_back(expandRoots(others)).push_back(0);
    g.emplace_back();
    for (int64_t tap = 0; tap < taps; ++tap)
      g.back().push_back(std::pow(point, tap) / scale);
    for (int64_t output = 0; output < outputs; ++output)
      a[output].push_back(std::pow(point, output));
  }
  // The last point is at infinity, where only the highest powers count.
  b.push_back(expandRoots(points));
  g.emplace_back(taps, 0).back() = 1;
  for (Row &row : a)
    row.push_back(&row == &a.back() ? 1 : 0);
}
