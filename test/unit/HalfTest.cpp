// The host's shortcuts for f16 give what APFloat gives.

#include "paddle-mlir/Dialect/HostTensor.h"

#include "mlir/IR/MLIRContext.h"

#include <cfloat>
#include <cmath>
#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::paddle;

static double decode(uint16_t bits) {
  return APFloat(APFloat::IEEEhalf(), APInt(16, bits)).convertToDouble();
}

static bool areSame(double a, double b) {
  return std::isnan(a) ? std::isnan(b)
                       : a == b && std::signbit(a) == std::signbit(b);
}

TEST(Half, EveryNumberIsRead) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  auto type = RankedTensorType::get({}, Float16Type::get(&context));
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
    auto bytes =
        llvm::bit_cast<std::array<char, 2>>(static_cast<uint16_t>(bits));
    ASSERT_PRED2(areSame, HostTensor(type, bytes, nullptr).getReal(0),
                 decode(bits));
  }
}

TEST(Half, RoundsToNearestAndTiesToEven) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  std::vector<double> values = {65519.9, 65520,   -65520,
                                1e300,   -1e-320, DBL_MAX};
  for (unsigned bits = 0; bits < UINT16_MAX; ++bits) {
    double tie = (decode(bits) + decode(bits + 1)) / 2;
    values.insert(values.end(), {decode(bits), tie, std::nextafter(tie, 0.0),
                                 std::nextafter(tie, 2 * tie)});
  }
  for (double value : values) {
    APFloat wanted(value);
    bool losesInfo = false;
    wanted.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven,
                   &losesInfo);
    ASSERT_PRED2(areSame, Number::get(value, Float16Type::get(&context)).real,
                 wanted.convertToDouble())
        << value;
  }
}
