// Convolutions and pools, as contractions and stencils. Their results are
// channels-last, so that a 1x1 convolution is a matrix product.

#include "Operands.h"

#include <numeric>

using namespace mlir;
using namespace mlir::paddle;

/// A window's columns are unrolled, and at an edge its taps have a table.
bool paddle::fitsStencil(const Window &window) {
  return window[1].kernel <= 256 &&
         window[0].kernel * window[1].kernel <= 4096 &&
         std::max(window[1].stride, window[1].dilation) <= 4096;
}

bool paddle::takesEpilogue(Operation *op, ShapeAnalysis &shapes) {
  // A transposed convolution is a kernel for each phase of its strides.
  constexpr int64_t maxPhases = 1024;
  if (isa<MatmulIntegerOp, Conv2dIntegerOp>(op))
    return true;
  if (!getElementTypeOrSelf(op->getResult(0)).isF32())
    return false;
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<MatmulOp, MatmulBlocksOp, Conv2dOp>([](auto) { return true; })
      .Case([&](Conv2dTransposeOp conv) {
        Window window = conv.getWindow(shapes);
        return window[0].stride * window[1].stride <= maxPhases &&
               window[0].kernel * window[1].kernel <= 8 * maxPhases;
      })
      .Case([&](Pool2dOp pool) {
        return !pool.getAdaptive() &&
               (pool.getPoolingType() == "max" ||
                pool.getDilations() == SmallVector<int64_t>{1, 1}) &&
               shapes.getShape(pool)[1].isConstant() &&
               fitsStencil(pool.getWindow(shapes));
      })
      .Default(false);
}

Layout paddle::toChannelsLast(const Layout &layout) {
  return layout.pick(channelsLast);
}

static bool staysInside(const Window &window) {
  return window[0].staysInside() && window[1].staysInside();
}

/// With few channels, testing each tap would cost more than the tap itself. And
/// very many taps would need too large a table.
static bool padsImageFirst(const Window &window, int64_t channels,
                           const Target &target) {
  return !staysInside(window) &&
         (channels < target.lanes ||
          window[0].kernel * window[1].kernel > maxTableTaps);
}

Window paddle::getWindow(Operation *op, ShapeAnalysis &shapes) {
  return llvm::TypeSwitch<Operation *, Window>(op)
      .Case<Conv2dOp, Conv2dIntegerOp, Pool2dOp>(
          [&](auto op) { return op.getWindow(shapes); });
}

int64_t paddle::getGroups(Operation *conv) {
  return cast<IntegerAttr>(getEffectiveAttr(conv, "groups")).getInt();
}

bool paddle::readsChannelsTogether(Operation *conv, ShapeAnalysis &shapes,
                                   const Target &target) {
  Window window = getWindow(conv, shapes);
  int64_t channels = shapes.getShape(conv->getOperand(1))[1].getOffset();
  return !padsImageFirst(window, channels, target) &&
         (channels >= target.lanes || !staysInside(window));
}

/// [n, channels, height, width] -> [groups, n, height, width, channels]
static Layout splitGroups(const Layout &layout, int64_t groups) {
  return layout.split(1, groups).pick({1, 0, 3, 4, 2});
}

namespace {
struct Image {
  /// By groups.
  TensorRef pixels;
  Window window;
  /// Whether taps may fall outside it.
  bool isPadded;
};
} // namespace

static Image arrangeImage(Operands &operands, Window window, int64_t groups,
                          int64_t channels, const Target &target) {
  bool isPadded = !staysInside(window);
  Shape paddings(4);
  if (padsImageFirst(window, channels, target)) {
    for (WindowAxis &axis : window) {
      Dim reach = (axis.output - 1) * axis.stride +
                  (axis.kernel - 1) * axis.dilation + 1;
      // A phase of a transposed convolution may begin inside the image.
      Dim before = Dim::max(axis.padBefore, 0);
      paddings.append(
          {before, Dim::max(reach - axis.padBefore - axis.input, 0)});
      axis.padBefore = axis.padBefore - before;
      isPadded = false;
    }
  }
  TensorRef pixels = operands.arrangeInput(
      [&](Layout layout) {
        layout.sizes[1] = groups * channels;
        return splitGroups(layout, groups);
      },
      paddings);
  return {pixels, window, isPadded};
}

/// `filter` is [groups, tap rows, tap columns, input channels, output
/// channels], and the epilogue's tensors are NCHW.
static void emitDenseConv(EntryFunction &entry, const Operands &operands,
                          const Image &given, TensorRef filter,
                          const Epilogue &epilogue) {
  auto [image, window, isPadded] = given;
  std::array<Dim, 2> tapStrides;
  for (int i = 0; i < 2; ++i) {
    tapStrides[i] = image.layout.strides[2 + i] * window[i].dilation;
    image.layout = image.layout.slice(2 + i, 0 - window[i].padBefore,
                                      window[i].output, window[i].stride);
  }
  filter.layout = filter.layout.insertAxis(1, window[0].output)
                      .insertAxis(1, image.layout.sizes[1]);
  Epilogue grouped = epilogue.map([&](const Layout &layout) {
    return splitGroups(layout, image.layout.sizes[0].getOffset());
  });
  emitContraction(entry,
                  {image, filter, grouped, tapStrides,
                   isPadded ? std::optional(window) : std::nullopt,
                   operands.dot, operands.padding},
                  "conv");
}

namespace {
/// The outputs phase, phase + stride, ... of a transposed convolution along one
/// axis. They are an ordinary convolution with every so many taps, reversed.
struct Phase {
  Phase(const WindowAxis &axis, int64_t phase) {
    int64_t shift = phase + axis.padBefore.getOffset();
    tapStep = axis.stride / std::gcd(axis.stride, axis.dilation);
    int64_t taps = 0;
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      if ((shift - tap * axis.dilation) % axis.stride == 0) {
        lastTap = tap;
        ++taps;
      }
    }
    window = {axis.input,
              Dim::ceilDiv(axis.output - phase, axis.stride),
              (lastTap * axis.dilation - shift) / axis.stride,
              0,
              taps,
              1,
              tapStep * axis.dilation / axis.stride};
  }
  WindowAxis window;
  int64_t lastTap = 0, tapStep;
};
} // namespace

void paddle::emitTransposedConv(EntryFunction &entry, Conv2dTransposeOp op,
                                const Epilogue &epilogue) {
  Operands operands(entry, op, lookupInput(entry, op));
  TensorRef filter = lookupWeights(entry, op);
  Layout grouped = filter.layout.split(0, op.getGroups()).pick({0, 3, 4, 1, 2});
  Window window = op.getWindow(entry.shapes);
  for (int64_t y = 0; y < window[0].stride; ++y) {
    for (int64_t x = 0; x < window[1].stride; ++x) {
      Phase rows(window[0], y), columns(window[1], x);
      Layout taps =
          grouped.slice(1, rows.lastTap, rows.window.kernel, -rows.tapStep)
              .slice(2, columns.lastTap, columns.window.kernel,
                     -columns.tapStep);
      Image image =
          arrangeImage(operands, {rows.window, columns.window}, op.getGroups(),
                       taps.sizes[3].getOffset(), entry.target);
      emitDenseConv(entry, operands, image, filter.with(taps),
                    epilogue.map([&](const Layout &layout) {
                      return layout
                          .slice(2, y, rows.window.output, window[0].stride)
                          .slice(3, x, columns.window.output, window[1].stride);
                    }));
    }
  }
}

void paddle::emitConv(EntryFunction &entry, Operation *conv,
                      const TensorRef &image, const Window &window,
                      const Epilogue &epilogue) {
  Operands operands(entry, conv, image);
  int64_t groups = getGroups(conv);
  Image arranged = arrangeImage(
      operands, window, groups,
      entry.shapes.getShape(conv->getOperand(1))[1].getOffset(), entry.target);
  operands.run(
      epilogue, [&](const TensorRef &filter, const Epilogue &epilogue) {
        emitDenseConv(
            entry, operands, arranged,
            filter.with(filter.layout.split(0, groups).pick({0, 3, 4, 2, 1})),
            epilogue);
      });
}
