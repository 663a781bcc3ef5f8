// Adapters for ONNX's convolutions and pools.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

namespace {
/// The attributes that all windows share, with an entry for each spatial axis.
struct Steps {
  explicit Steps(Node &n);
  Ints get(StringRef name, size_t count, int64_t otherwise) const;
  SmallVector<Setting> getSettings() const;

  Node &n;
  size_t axes;
  Ints strides, dilations;
  /// Before and after each axis in turn.
  Ints paddings;
  /// Empty if the paddings are explicit.
  StringRef algorithm;
};
} // namespace

Ints Steps::get(StringRef name, size_t count, int64_t otherwise) const {
  Ints list = n.getInts(name, Ints(count, otherwise));
  if (list.size() != count || !llvm::all_of(list, llvm::isInt<32>))
    n.fail("its " + name + " must be " + Twine(count) + " small numbers");
  return n.b.hasFailed() ? Ints(count, otherwise) : list;
}

Steps::Steps(Node &n)
    : n(n), axes(std::max<int64_t>(n[0].rank() - 2, 0)),
      strides(get("strides", axes, 1)), dilations(get("dilations", axes, 1)) {
  size_t mode =
      n.choose("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  Ints pads = mode == 0 ? get("pads", 2 * axes, 0) : Ints(2 * axes);
  for (size_t i = 0; i < axes; ++i)
    paddings.append({pads[i], pads[axes + i]});
  if (mode >= 2)
    algorithm = mode == 2 ? "SAME" : "SAME_LOWER";
}

SmallVector<Setting> Steps::getSettings() const {
  SmallVector<Setting> settings = {{"strides", strides}};
  if (algorithm.empty())
    settings.push_back({"paddings", paddings});
  else
    settings.push_back({"padding_algorithm", algorithm});
  if (llvm::any_of(dilations, [](int64_t step) { return step != 1; }))
    settings.push_back({"dilations", dilations});
  return settings;
}

static Ints getKernel(Node &n, const Expr &filter) {
  Ints kernel = llvm::map_to_vector(filter.sizes(2), [&](const Expr &size) {
    return n.getStatic(size, "kernel");
  });
  if (n.getInts("kernel_shape", kernel) != kernel)
    n.fail("its kernel_shape is not that of its weights");
  return kernel;
}

/// With the sizes of `kernel_shape` where its own are open, which a run checks.
static Expr fixKernel(Node &n, const Expr &filter) {
  Ints kernel = n.getInts("kernel_shape");
  if (kernel.empty() || std::ssize(kernel) + 2 != filter.rank() ||
      llvm::all_of(filter.sizes(2), std::mem_fn(&Expr::getLiteral)))
    return filter;
  Expr sizes(n.b, n.b.integers(kernel));
  return filter
      .apply<CheckOp>(
          {equal(Expr::list(n.b, filter.sizes(2)), sizes).reduce<AllOp>(0)},
          {{"message",
            StringRef("the kernel_shape is not that of the weights")}})
      .reshape(
          join({filter.sizes(0, 2), llvm::map_to_vector<4>(kernel, toExpr)}));
}

static Expr convolve(Node &n, WindowKind kind, ArrayRef<Expr> operands,
                     SmallVector<Setting> settings) {
  if (kind == WindowKind::ConvTranspose && operands[1])
    for (const Expr &size : operands[1].sizes())
      n.getStatic(size, "filter's sizes");
  settings.push_back({"groups", n.getInt("group")});
  SmallVector<Value> values(operands.drop_back(operands.back() ? 0 : 1));
  return {n.b, buildWindowOp(n.b, kind, values, settings)};
}

SmallVector<Setting> from_onnx::getConvSettings(Node &n, const Expr &filter) {
  getKernel(n, filter);
  SmallVector<Setting> settings = Steps(n).getSettings();
  settings.push_back({"groups", n.getInt("group")});
  return settings;
}

Expr from_onnx::buildConv(Node &n, const Expr &x, const Expr &filter,
                          const Expr &bias) {
  Expr fixed = fixKernel(n, filter);
  if (!llvm::all_of(fixed.sizes(), std::mem_fn(&Expr::getLiteral)))
    getKernel(n, fixed);
  Expr y =
      convolve(n, WindowKind::Conv, {x, fixed, bias}, Steps(n).getSettings());
  getKernel(n, fixed);
  return y;
}

static Expr convertConvTranspose(Node &n) {
  Steps steps(n);
  Expr filter = fixKernel(n, n[1]);
  Ints kernel = getKernel(n, filter),
       extra = steps.get("output_padding", steps.axes, 0),
       target = n.getInts("output_shape");
  if (kernel.size() != steps.axes ||
      (!target.empty() && target.size() < steps.axes))
    return n.fail("its weights or output_shape do not fit its input's rank");
  for (size_t i = 0;
       i < steps.axes && (!target.empty() || !steps.algorithm.empty()); ++i) {
    // By how much the unpadded result is too large. SAME asks for the input's
    // size times the stride.
    int64_t total =
        (kernel[i] - 1) * steps.dilations[i] + 1 + extra[i] - steps.strides[i];
    if (!target.empty())
      total +=
          steps.strides[i] * n.getStatic(n[0].size(static_cast<int64_t>(2 + i)),
                                         "input's size, with output_shape,") -
          ArrayRef(target).take_back(steps.axes)[i];
    extra[i] -= std::min<int64_t>(total, 0);
    total = std::max<int64_t>(total, 0);
    steps.paddings[2 * i] =
        steps.algorithm == "SAME" ? total / 2 : total - total / 2;
    steps.paddings[2 * i + 1] = total - steps.paddings[2 * i];
  }
  steps.algorithm = "";
  SmallVector<Setting> settings = steps.getSettings();
  settings.push_back({"output_padding", extra});
  return convolve(n, WindowKind::ConvTranspose, {n[0], filter, n[2]}, settings);
}

static SmallVector<Setting> getPoolSettings(Node &n, StringRef type,
                                            bool exclusive) {
  SmallVector<Setting> settings = Steps(n).getSettings();
  settings.append({{"pooling_type", type},
                   {"kernel_size", n.getInts("kernel_shape")},
                   {"exclusive", exclusive}});
  if (n.getInt("ceil_mode"))
    settings.append({{"ceil_mode", true}, {"trim_last_window", true}});
  return settings;
}

static Expr pool(const Expr &x, ArrayRef<Setting> settings) {
  return x.wrap(buildWindowOp(x.getBuilder(), WindowKind::Pool, {x}, settings));
}

Expr from_onnx::buildAveragePool(Node &n, const Expr &x) {
  bool exclusive = n.getInt("count_include_pad") == 0;
  return pool(x, getPoolSettings(n, "avg", exclusive));
}

static Exprs convertMaxPool(Node &n) {
  SmallVector<Setting> settings = getPoolSettings(n, "max", true);
  Expr x = isa<FloatType>(n[0].type()) ? n[0] : n[0].cast(n.getF32());
  n.isExpansion = x.type() != n[0].type() || n.wants(1);
  Exprs results = {n.narrow(pool(x, settings))};
  if (!n.wants(1))
    return results;
  Expr index(n.b, buildMaxPoolIndices(n.b, x, settings));
  if (n.getInt("storage_order")) {
    Expr rest = std::exchange(index, 0);
    Exprs sizes = x.sizes(2);
    for (const Expr &size : llvm::reverse(sizes)) {
      index = index * size + remainder(rest, size);
      rest = floorDivide(rest, size);
    }
  }
  // ONNX counts through the batch and the channels too.
  results.push_back(index + (n.iota(x.count(0, 2)) * x.count(2))
                                .reshape(x.sizes(0, 2))
                                .alignAt(0, x.rank()));
  return results;
}

static Expr raise(const Expr &x, double exponent) {
  return x.apply<PowOp>({x.like(exponent)});
}

static Expr convertLpPool(Node &n) {
  auto p = static_cast<double>(n.getInt("p"));
  return n.narrow(
      raise(Expr(n.b, buildSumPool(n.b, raise(n.wide(0).apply<AbsOp>(), p),
                                   getPoolSettings(n, "avg", true))),
            1 / p));
}

template <typename To>
static Expr poolGlobally(Node &n, const Expr &x) {
  if (x.rank() < 2)
    return n.fail("it needs an input of rank 2 or more");
  return x.reduce<To>(range(2, x.rank()), /*keepdim=*/true);
}

static Expr convertGlobalLpPool(Node &n) {
  auto p = static_cast<double>(n.getInt("p"));
  return n.narrow(
      raise(poolGlobally<SumOp>(n, raise(n.wide(0).apply<AbsOp>(), p)), 1 / p));
}

static Expr convertMaxUnpool(Node &n) {
  Steps steps(n);
  Exprs sizes = n[0].sizes();
  for (auto [i, kernel] :
       llvm::enumerate(steps.get("kernel_shape", steps.axes, 1)))
    sizes[2 + i] =
        (sizes[2 + i] - 1) * toExpr(steps.strides[i]) +
        toExpr(kernel - steps.paddings[2 * i] - steps.paddings[2 * i + 1]);
  Expr zeros = n.full(0, n[0].type(), n.has(2) ? n.getSizes(2) : sizes);
  return zeros.flatten()
      .apply<PutAlongAxisOp>({n[1].flatten(), n[0].flatten()})
      .reshape(zeros.sizes());
}

static Expr convertCol2Im(Node &n) {
  Exprs image = n.getSizes(1), block = n.getSizes(2);
  size_t axes = image.size();
  Ints strides = n.getInts("strides", Ints(axes, 1)),
       dilations = n.getInts("dilations", Ints(axes, 1)),
       pads = n.getInts("pads", Ints(2 * axes));
  if (!n.requireRank(0, {3}) || block.size() != axes ||
      strides.size() != axes || dilations.size() != axes ||
      pads.size() != 2 * axes)
    return n.fail("its shapes, strides, dilations and pads must fit together");
  // Where each tap of each block lies in the padded image.
  Expr index = n.full(0, n.b.getBuilder().getI64Type(), {1, 1}), pixels = 1;
  Exprs padded;
  for (size_t i = 0; i < axes; ++i) {
    Expr size =
             padded.emplace_back(image[i] + toExpr(pads[i] + pads[axes + i])),
         stride = toExpr(strides[i]), dilation = toExpr(dilations[i]);
    Expr blocks = floorDivide(size - (block[i] - 1) * dilation - 1, stride) + 1;
    index = (index.unsqueeze({1, 3}) * size +
             (n.iota(block[i]) * dilation).unsqueeze({1, 2}) +
             n.iota(blocks) * stride)
                .flatten(2, 3)
                .flatten(0, 1);
    pixels = pixels * size;
  }
  Expr x = n[0];
  Exprs leading = {x.size(0), floorDivide(x.size(1), index.size(0))};
  x = x.reshape(join({leading, {index.count()}}));
  x = n.full(0, x.type(), join({leading, {pixels}}))
          .apply<PutAlongAxisOp>({index.flatten().expand(x.sizes()), x},
                                 {{"axis", 2}, {"reduce", StringRef("add")}})
          .unflatten(2, padded);
  for (size_t i = 0; i < axes; ++i)
    x = x.slice(static_cast<int64_t>(2 + i), toExpr(pads[i]),
                image[i] + toExpr(pads[i]));
  return x;
}

static Expr convertDeformConv(Node &n) {
  Steps steps(n);
  getKernel(n, n[1]);
  Ints before;
  for (size_t i = 0; i < steps.axes; ++i)
    before.push_back(steps.paddings[2 * i]);
  Expr y = buildDeformableConv(n.wide(0), n.wide(1), n.wide(2), n.wide(4),
                               {steps.strides, before, steps.dilations,
                                n.getInt("group"), n.getInt("offset_group")});
  return n.narrow(n.has(3) ? y + n.wide(3).alignAt(1, y.rank()) : y);
}

void from_onnx::addWindowAdapters(Adapters &adapters) {
  adapters.add("AveragePool",
               [](Node &n) { return buildAveragePool(n, n[0]); });
  adapters.add("Conv", [](Node &n) { return buildConv(n, n[0], n[1], n[2]); });
  adapters.add("ConvTranspose", convertConvTranspose);
  adapters.add("GlobalAveragePool",
               [](Node &n) { return poolGlobally<MeanOp>(n, n[0]); });
  adapters.add("GlobalMaxPool",
               [](Node &n) { return poolGlobally<MaxOp>(n, n[0]); });
  adapters.add("MaxPool", convertMaxPool);

  adapters.addExpansion("Col2Im", convertCol2Im);
  adapters.addExpansion("DeformConv", convertDeformConv);
  adapters.addExpansion("GlobalLpPool", convertGlobalLpPool);
  adapters.addExpansion("LpPool", convertLpPool);
  adapters.addExpansion("MaxUnpool", convertMaxUnpool);
}
