// Convolutions and pools, as contractions and stencils. Their results are
// channels-last, so that a 1x1 convolution is a matrix product.

#include "Kernels.h"

#include <numeric>

using namespace mlir;
using namespace mlir::paddle;

/// Wider windows would be unrolled into too much code.
constexpr int64_t maxWindowSide = 32;

bool paddle::takesEpilogue(Operation *op, ShapeAnalysis &shapes) {
  if (!getElementTypeOrSelf(op->getResult(0)).isF32())
    return false;
  auto isSmall = [](const WindowAxis &axis) {
    return axis.kernel <= maxWindowSide && axis.stride <= maxWindowSide;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([](MatmulOp) { return true; })
      .Case<Conv2dOp, Conv2dTransposeOp>([&](auto conv) {
        return llvm::all_of(conv.getWindow(shapes), isSmall);
      })
      .Case([&](Pool2dOp pool) {
        return !pool.getAdaptive() &&
               llvm::all_of(pool.getDilations(),
                            [](int64_t step) { return step == 1; }) &&
               shapes.getShape(pool)[1].isConstant() &&
               llvm::all_of(pool.getWindow(shapes), isSmall);
      })
      .Default(false);
}

Layout paddle::toChannelsLast(const Layout &layout) {
  return layout.pick(channelsLast);
}

static bool staysInside(const Window &window) {
  return window[0].staysInside() && window[1].staysInside();
}

/// With few channels, testing each tap would cost more than the tap itself.
static bool padsImageFirst(const Window &window, int64_t channels,
                           const Target &target) {
  return !staysInside(window) && channels < target.lanes &&
         window[0].padBefore.isNonNegative() &&
         window[1].padBefore.isNonNegative();
}

bool paddle::readsChannelsTogether(Conv2dOp op, ShapeAnalysis &shapes,
                                   const Target &target) {
  Window window = op.getWindow(shapes);
  int64_t channels = shapes.getShape(op.getFilter())[1].getOffset();
  return !padsImageFirst(window, channels, target) &&
         (channels >= target.lanes || !staysInside(window));
}

/// `image` and the epilogue's tensors are NCHW, and `filter` is [groups, tap
/// rows, tap columns, input channels, output channels].
static void emitDenseConv(EntryFunction &entry, TensorRef image,
                          TensorRef filter, Window window,
                          const Epilogue &epilogue) {
  int64_t groups = filter.layout.sizes[0].getOffset(),
          channels = filter.layout.sizes[3].getOffset();
  bool isPadded = !staysInside(window);
  if (padsImageFirst(window, channels, entry.target)) {
    Shape paddings(4), sizes(ArrayRef(image.layout.sizes).take_front(2));
    for (WindowAxis &axis : window) {
      Dim reach = (axis.output - 1) * axis.stride +
                  (axis.kernel - 1) * axis.dilation + 1;
      paddings.append(
          {axis.padBefore, Dim::max(reach - axis.padBefore - axis.input, 0)});
      sizes.push_back(axis.input + axis.padBefore + paddings.back());
      axis.padBefore = 0;
    }
    TensorRef padded =
        entry.allocate(image.elementType, sizes, image.layout.getOrder());
    emitPad(entry, image, paddings, 0, padded);
    image = padded;
    isPadded = false;
  }

  Layout lhs = image.layout;
  lhs.sizes[1] = groups * channels;
  std::array<Dim, 2> tapStrides;
  for (int i = 0; i < 2; ++i) {
    tapStrides[i] = lhs.strides[2 + i] * window[i].dilation;
    lhs = lhs.slice(2 + i, 0 - window[i].padBefore, window[i].output,
                    window[i].stride);
  }
  // [n, channels, height, width] -> [groups, n, height, width, channels]
  auto byGroup = [&](const Layout &layout) {
    return layout.split(1, groups).pick({1, 0, 3, 4, 2});
  };
  filter.layout =
      filter.layout.insertAxis(1, window[0].output).insertAxis(1, lhs.sizes[0]);
  emitContraction(entry,
                  {image.with(byGroup(lhs)), filter, epilogue.map(byGroup),
                   tapStrides, isPadded ? std::optional(window) : std::nullopt},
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
  TensorRef image = entry.lookup(op.getX()), filter = lookupWeights(entry, op);
  Layout grouped = filter.layout.split(0, op.getGroups()).pick({0, 3, 4, 1, 2});
  Window window = op.getWindow(entry.shapes);
  for (int64_t y = 0; y < window[0].stride; ++y) {
    for (int64_t x = 0; x < window[1].stride; ++x) {
      Phase rows(window[0], y), columns(window[1], x);
      Layout taps =
          grouped.slice(1, rows.lastTap, rows.window.kernel, -rows.tapStep)
              .slice(2, columns.lastTap, columns.window.kernel,
                     -columns.tapStep);
      emitDenseConv(
          entry, image, filter.with(taps), {rows.window, columns.window},
          epilogue.map([&](const Layout &layout) {
            return layout.slice(2, y, rows.window.output, window[0].stride)
                .slice(3, x, columns.window.output, window[1].stride);
          }));
    }
  }
}

void paddle::emitConv(EntryFunction &entry, Conv2dOp op,
                      const Epilogue &epilogue) {
  TensorRef filter = lookupWeights(entry, op);
  filter.layout = filter.layout.split(0, op.getGroups()).pick({0, 3, 4, 2, 1});
  emitDenseConv(entry, entry.lookup(op.getX()), filter,
                op.getWindow(entry.shapes), epilogue);
}
