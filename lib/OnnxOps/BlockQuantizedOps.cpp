// onnxruntime's ops on weights that have a scale for each block of numbers.

#include "Definitions.h"
#include "Quantized.h"
#include "paddle-mlir/Format/Onnx/PackedTensor.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static bool checkBlocks(Node &n) {
  int64_t bits = n.getInt("bits"), block = n.getInt("block_size");
  if (bits != 2 && bits != 4 && bits != 8)
    n.fail("its bits must be 2, 4 or 8, not " + Twine(bits));
  if (block < 16 || !llvm::isPowerOf2_64(block) || !llvm::isInt<32>(block))
    n.fail("its block_size must be a power of 2 from 16 on, not " +
           Twine(block));
  return !n.b.hasFailed();
}

/// `x`, which is called `name`, as a tensor of these sizes. A constant keeps
/// its bytes, which are mapped from the file.
static Expr reshapeExactly(Node &n, const Expr &x, StringRef name,
                           const Ints &sizes) {
  int64_t found = n.getStatic(x.count(), name),
          wanted = llvm::product_of(sizes);
  if (found != wanted)
    return n.fail("its " + name + " have " + Twine(found) +
                  " elements, where its K, N and block_size need " +
                  Twine(wanted));
  return llvm::equal(cast<ShapedType>(Value(x).getType()).getShape(), sizes)
             ? x
             : x.wrap(n.b.reshape(x, sizes));
}

/// As `unpackBits`, and a constant stays one.
static Expr unpack(const Expr &bytes, int64_t bits) {
  std::optional<HostTensor> constant =
      bytes ? HostTensor::get(Value(bytes)) : std::nullopt;
  if (!constant || bits == 8)
    return unpackBits(bytes, bits);
  Ints shape(constant->getType().getShape());
  shape.back() *= 8 / bits;
  return bytes.wrap(bytes.getBuilder().constant(
      PackedTensor{*constant, shape, bits, /*isSigned=*/false}.unpack()));
}

static Exprs matMulNBits(Node &n) {
  int64_t bits = n.getInt("bits"), block = n.getInt("block_size"),
          depth = n.getInt("K"), columns = n.getInt("N");
  if (depth < 1 || columns < 1 || !llvm::isInt<31>(depth | columns))
    n.fail("it needs a K and an N from 1 on");
  if (n.getInt("weight_prepacked") != 0)
    n.fail("its weights are packed for another runtime");
  if (!checkBlocks(n))
    return {};
  int64_t blocks = llvm::divideCeilSigned(depth, block);
  Expr x = n.wide(0),
       weights = reshapeExactly(n, n[1], "weights",
                                {columns, blocks, block * bits / 8}),
       scales = reshapeExactly(n, n.wide(2), "scales", {columns, blocks}),
       zeros =
           n.full(1 << (bits - 1), x.type(), {toExpr(columns), toExpr(blocks)});
  if (n.has(3) && isa<FloatType>(n[3].type())) {
    zeros = reshapeExactly(n, n.wide(3), "zero points", {columns, blocks});
  } else if (n.has(3)) {
    // Those of each column start at a byte.
    Ints sizes = {columns, llvm::divideCeilSigned(blocks * bits, 8)};
    reshapeExactly(n, n[3], "zero points", sizes);
    zeros = x.like(unpack(n[3], bits)
                       .reshape({toExpr(columns), -1})
                       .slice(1, 0, toExpr(blocks)));
  }
  Expr y;
  if (n.has(4)) {
    // Each row of the weights names its block.
    auto byRow = [&](const Expr &values) {
      return values.gather(n[4].slice(0, 0, toExpr(depth)), 1);
    };
    Expr numbers =
        unpack(weights, bits).flatten(1, 2).slice(1, 0, toExpr(depth));
    y = x.apply<MatmulOp>({(x.like(numbers) - byRow(zeros)) * byRow(scales)},
                          {{"transpose_y", true}});
  } else {
    y = x.apply<MatmulBlocksOp>(
        {weights, scales, zeros},
        {{"depth", depth},
         {"bits", bits},
         {"round_input", n.getInt("accuracy_level") == 4}});
  }
  return {n.narrow(n.has(5) ? y + n.wide(5) : y)};
}

/// The table stays packed, and only the rows that are read are unpacked.
static Exprs gatherBlockQuantized(Node &n) {
  if (!checkBlocks(n))
    return {};
  std::optional<PackedTensor> packed = PackedTensor::get(n.op->getOperand(0));
  int64_t bits = packed ? packed->bits : n.getInt("bits"), rank = n[2].rank(),
          axis = n[2].axis(n.getInt("gather_axis")),
          along = n[2].axis(n.getInt("quantize_axis"));
  if ((packed ? std::ssize(packed->shape) : n[0].rank()) != rank)
    n.fail("its scales must have the rank of its data");
  if (!packed && bits < 8 && (axis == rank - 1 || along != rank - 1))
    n.fail("bytes of packed numbers must be quantized along their last axis, "
           "and gathered along another");
  if (n.b.hasFailed())
    return {};
  Expr index = n[1], block = toExpr(n.getInt("block_size")), length, numbers;
  Type real = n.wide(2).type();
  if (!packed) {
    length = n[0].size(along) * toExpr(8 / bits);
    numbers = unpackBits(n[0].gather(index, axis), bits).cast(real);
  } else if (axis != rank - 1 && packed->shape.back() * bits % 8 == 0) {
    length = toExpr(packed->shape[along]);
    Ints sizes = packed->shape;
    sizes.back() = sizes.back() * bits / 8;
    Expr table(n.b, n.b.reshape(n.b.constant(packed->bytes), sizes));
    numbers = unpackBits(table.gather(index, axis), bits).cast(real);
    if (packed->isSigned)
      numbers = where(numbers < toExpr(1 << (bits - 1)), numbers,
                      numbers - toExpr(1 << bits));
  } else {
    length = toExpr(packed->shape[along]);
    numbers = n.unpacked(0).gather(index, axis).cast(real);
  }
  if (int64_t found = n.getStatic(n[2].size(along), "scales"),
      wanted = n.getStatic(floorDivide(length + block - 1, block), "data");
      found != wanted)
    return {n.fail("its scales have " + Twine(found) +
                   " blocks, where its data and block_size need " +
                   Twine(wanted))};

  // A value for each block, as one for each number that is read.
  auto spread = [&](const Expr &values) {
    if (along == axis)
      return values
          .gather(floorDivide(where(index < 0, index + length, index), block),
                  axis)
          .cast(real);
    return values.gather(index, axis)
        .gather(floorDivide(n.iota(length), block),
                along < axis ? along : along + index.rank() - 1)
        .cast(real);
  };
  Expr zeros = packed ? 0 : 1 << (bits - 1);
  if (n.has(3))
    zeros = spread(packed ? n.unpacked(3)
                          : unpack(n[3], bits).slice(-1, 0, n[2].size(-1)));
  return {n[2].like((numbers - zeros) * spread(n[2]))};
}

std::vector<Definition> from_onnx::defineBlockQuantizedOps() {
  Attribute none;
  return {
      {"com.microsoft.MatMulNBits",
       {0, 1, 2},
       6,
       {{"K", none},
        {"N", none},
        {"accuracy_level", 0},
        {"bits", 4},
        {"block_size", none},
        {"weight_prepacked", 0}},
       matMulNBits},
      {"com.microsoft.GatherBlockQuantized",
       {0, 1, 2},
       4,
       {{"bits", 4},
        {"block_size", 128},
        {"gather_axis", 0},
        {"quantize_axis", 1}},
       gatherBlockQuantized},
  };
}
