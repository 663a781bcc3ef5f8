#include "paddle-mlir/Dialect/Layout.h"

#include <gtest/gtest.h>

using namespace mlir::paddle;

namespace {
struct Dims : testing::Test {
  DimContext context;
  Dim h = context.createSymbol(DimAtom::Size, {}, 0),
      w = context.createSymbol(DimAtom::Size, {}, 1);
};
} // namespace

TEST_F(Dims, EqualPolynomialsAreEqual) {
  EXPECT_EQ((h + 1) * (w - 1), w * h - h + w - 1);
  EXPECT_EQ(h + w - h, w);
  EXPECT_NE(h, w);
}

TEST_F(Dims, DivisionIsSimplifiedOnlyWhereExact) {
  EXPECT_EQ(Dim::floorDiv(h * 6 + 7, 3), h * 2 + 2);
  EXPECT_EQ(Dim::ceilDiv(Dim::ceilDiv(h, 2), 2), Dim::ceilDiv(h, 4));
  EXPECT_NE(Dim::floorDiv(h, 2) * 2, h);
  EXPECT_EQ(Dim::floorDiv(-7, 2), -4);
}

TEST_F(Dims, SizesAreNotNegative) {
  EXPECT_EQ(Dim::max(h * w, 0), h * w);
  EXPECT_NE(Dim::max(h - 2, 0), h - 2);
  (h - 2).markAsSize();
  EXPECT_EQ(Dim::max(h - 2, 0), h - 2);
  EXPECT_FALSE(context.createSymbol(DimAtom::Element, {}, 0).isNonNegative());
}

TEST_F(Dims, BroadcastKeepsUnknownsApart) {
  Dim both = Dim::broadcast(h, w);
  EXPECT_NE(both, h);
  EXPECT_EQ(both, Dim::broadcast(w, h));
  EXPECT_EQ(Dim::broadcast(both, w), both);
}

TEST_F(Dims, ReshapeIsAViewOnlyWithinEvenlySpacedAxes) {
  Layout channelsLast = Layout::dense({8, h, w}, {1, 2, 0});
  std::optional<Layout> flat = channelsLast.reshape({2, 4, h * w});
  ASSERT_TRUE(flat);
  EXPECT_EQ(flat->strides, (Shape{4, 1, 8}));
  EXPECT_FALSE(channelsLast.reshape({h * 8, w}));
}
