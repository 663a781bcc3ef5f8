#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include <gtest/gtest.h>

using namespace mlir::paddle;
using Names = std::vector<std::string>;

template <typename T>
static std::string getError(llvm::Expected<T> result) {
  return llvm::toString(result.takeError());
}

TEST(OpDesc, HoldsOnlyTheMessage) {
  static_assert(sizeof(OpDesc) == sizeof(void *));
  proto::OpDesc message;
  OpDesc first(message), second(message);
  first.setType("conv2d");
  EXPECT_EQ(message.type(), "conv2d");
  first.setAttr("groups", 1);
  message.mutable_attrs(0)->set_i(4);
  EXPECT_EQ(llvm::cantFail(second.getAttr<int32_t>("groups")), 4);
}

TEST(OpDesc, KeepsInputAndOutputSlotsApart) {
  proto::OpDesc message;
  OpDesc op(message);
  op.setType("concat");
  op.setInput("X", {"old"});
  op.setInput("AxisTensor", {});
  op.setInput("X", {"a", "b"});
  op.setOutput("Out", {"c"});
  EXPECT_EQ(op.getInputNames(), (Names{"X", "AxisTensor"}));
  EXPECT_EQ(op.getOutputNames(), Names{"Out"});
  EXPECT_EQ(llvm::cantFail(op.getInput("X")), (Names{"a", "b"}));
  EXPECT_EQ(llvm::cantFail(op.getInput("AxisTensor")), Names());
  EXPECT_TRUE(op.hasOutput("Out"));
  EXPECT_FALSE(op.hasInput("Out"));
  EXPECT_EQ(getError(op.getInput("Out")), "concat has no input slot 'Out'");
  EXPECT_EQ(getError(op.getOutput("X")), "concat has no output slot 'X'");
}

TEST(OpDesc, EveryAttributeTypeSurvivesTheWire) {
  using Scalar = OpDesc::Scalar;
  const std::map<proto::AttrType, OpDesc::Attr> samples = {
      {proto::INT, -3},
      {proto::FLOAT, 0.5F},
      {proto::STRING, std::string("NCHW")},
      {proto::INTS, std::vector{1, -2}},
      {proto::FLOATS, std::vector{1.5F}},
      {proto::STRINGS, Names{"a", ""}},
      {proto::BOOLEAN, true},
      {proto::BOOLEANS, std::vector{true, false}},
      {proto::BLOCK, OpDesc::Block{2}},
      {proto::LONG, INT64_MAX},
      {proto::BLOCKS, std::vector<OpDesc::Block>{{1}, {3}}},
      {proto::LONGS, std::vector{INT64_MIN}},
      {proto::FLOAT64S, std::vector{1e300}},
      {proto::VAR, OpDesc::Variable{"v"}},
      {proto::VARS, std::vector<OpDesc::Variable>{{"v"}, {"w"}}},
      {proto::FLOAT64, 1e-300},
      {proto::SCALAR, Scalar(2.5)},
      {proto::SCALARS,
       std::vector<Scalar>{true, int64_t{7}, 0.25, std::complex(1.0, -2.0)}}};
  ASSERT_EQ(samples.size(), proto::AttrType_ARRAYSIZE);

  proto::OpDesc written, read;
  OpDesc(written).setType("any");
  for (const auto &[type, value] : samples)
    OpDesc(written).setAttr(proto::AttrType_Name(type), value);
  ASSERT_TRUE(read.ParseFromString(written.SerializeAsString()));
  for (const auto &[type, value] : samples) {
    const std::string &name = proto::AttrType_Name(type);
    EXPECT_EQ(llvm::cantFail(OpDesc(read).getAttrType(name)), type);
    EXPECT_TRUE(llvm::cantFail(OpDesc(read).getAttr(name)) == value) << name;
  }
}

TEST(OpDesc, SettingReplacesTheTypeAndThePayload) {
  proto::OpDesc message;
  OpDesc op(message);
  op.setAttr("axis", std::vector{1, 2});
  op.setAttr("axis", 0.5F);
  EXPECT_EQ(op.getAttrNames(), Names{"axis"});
  EXPECT_EQ(message.attrs(0).ints_size(), 0);
  op.removeAttr("axis");
  EXPECT_FALSE(op.hasAttr("axis"));
}

TEST(OpDesc, MisuseIsAReturnedError) {
  proto::OpDesc message;
  OpDesc op(message);
  op.setType("scale");
  op.setAttr("bias", 1.0F);
  EXPECT_EQ(getError(op.getAttr<int32_t>("bias")),
            "scale has attribute 'bias' of type FLOAT, not INT");
  EXPECT_EQ(getError(op.getAttr<float>("gain")),
            "scale has no attribute 'gain'");
  EXPECT_EQ(getError(op.getAttrType("gain")), "scale has no attribute 'gain'");
}
