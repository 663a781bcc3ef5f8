// Chooses kernels and layouts for convolutions and pools. Their results are
// channels-last, so that a 1x1 convolution is a matrix product.

#include "Kernels.h"

#include <numeric>

using namespace mlir;
using namespace mlir::paddle;

constexpr std::array<int64_t, 4> channelsLast = {0, 2, 3, 1};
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

static TensorRef withContiguousChannels(Program &program,
                                        const TensorRef &image) {
  return image.layout.isContiguous(1)
             ? image
             : emitDenseCopy(program, image, channelsLast);
}

static Layout toChannelsLast(const Layout &layout) {
  return layout.pick(channelsLast);
}

static bool staysInside(const Window &window) {
  return window[0].staysInside() && window[1].staysInside();
}

/// `image` and the epilogue's tensors are NCHW, and `filter` is [groups, tap
/// rows, tap columns, input channels, output channels].
static void emitDenseConv(Program &program, TensorRef image, TensorRef filter,
                          Window window, const Epilogue &epilogue) {
  int64_t groups = filter.layout.sizes[0].getOffset(),
          channels = filter.layout.sizes[3].getOffset();
  bool isPadded = !staysInside(window);
  // With few channels, testing each tap would cost more than the tap itself.
  if (isPadded && channels < program.target.lanes &&
      window[0].padBefore.isNonNegative() &&
      window[1].padBefore.isNonNegative()) {
    Shape paddings(4);
    for (WindowAxis &axis : window) {
      Dim reach = (axis.output - 1) * axis.stride +
                  (axis.kernel - 1) * axis.dilation + 1;
      paddings.append(
          {axis.padBefore, Dim::max(reach - axis.padBefore - axis.input, 0)});
      axis.padBefore = 0;
    }
    image = emitPad(program, image, paddings, 0);
    isPadded = false;
  } else if (channels >= program.target.lanes || isPadded) {
    image = withContiguousChannels(program, image);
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
  emitContraction(program,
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

static void emitTransposedConv(Program &program, Conv2dTransposeOp op,
                               const Epilogue &epilogue) {
  TensorRef image = withContiguousChannels(program, program.lookup(op.getX())),
            filter = program.lookup(op.getFilter());
  Layout grouped = filter.layout.split(0, op.getGroups()).pick({0, 3, 4, 1, 2});
  Window window = op.getWindow(program.shapes);
  for (int64_t y = 0; y < window[0].stride; ++y) {
    for (int64_t x = 0; x < window[1].stride; ++x) {
      Phase rows(window[0], y), columns(window[1], x);
      Layout taps =
          grouped.slice(1, rows.lastTap, rows.window.kernel, -rows.tapStep)
              .slice(2, columns.lastTap, columns.window.kernel,
                     -columns.tapStep);
      emitDenseConv(
          program, image, filter.with(taps), {rows.window, columns.window},
          epilogue.map([&](const Layout &layout) {
            return layout.slice(2, y, rows.window.output, window[0].stride)
                .slice(3, x, columns.window.output, window[1].stride);
          }));
    }
  }
}

TensorRef paddle::emitWindowOp(Program &program, Operation *op,
                               Epilogue epilogue) {
  Shape shape = program.shapes.getShape(op->getResult(0));
  epilogue.output() =
      program.allocate(epilogue.output().elementType, shape, channelsLast);
  if (auto transposed = dyn_cast<Conv2dTransposeOp>(op)) {
    emitTransposedConv(program, transposed, epilogue);
    return epilogue.output();
  }

  TensorRef image = program.lookup(op->getOperand(0));
  auto conv = dyn_cast<Conv2dOp>(op);
  Window window = conv ? conv.getWindow(program.shapes)
                       : cast<Pool2dOp>(op).getWindow(program.shapes);
  if (conv) {
    TensorRef filter = program.lookup(conv.getFilter());
    if (int64_t tile =
            conv.getGroups() == 1
                ? chooseWinogradTile(program, filter, shape[0], window)
                : 0) {
      image = withContiguousChannels(program, image);
      emitWinograd(program, image.with(toChannelsLast(image.layout)), filter,
                   window, tile, epilogue.map(toChannelsLast));
      return epilogue.output();
    }
    if (filter.layout.sizes[1] != 1 || shape[1] != conv.getGroups()) {
      emitDenseConv(
          program, image,
          filter.with(
              filter.layout.split(0, conv.getGroups()).pick({0, 3, 4, 2, 1})),
          window, epilogue);
      return epilogue.output();
    }
  }
  image = withContiguousChannels(program, image);

  emitStencil(program, op, image.with(toChannelsLast(image.layout)), window,
              epilogue.map(toChannelsLast));
  return epilogue.output();
}
