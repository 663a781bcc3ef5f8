// Matrix products, convolutions and pools on the host.

#include "Evaluate.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;

// In multiply-adds. Beyond these, which take some seconds, an op is left to the
// compiled code.
constexpr double maxProductWork = 1e10, maxWindowWork = 2e8;

/// Where each element of a tensor that broadcasts to `sizes` lies.
static std::vector<int64_t> broadcastOffsets(ArrayRef<int64_t> own,
                                             ArrayRef<int64_t> sizes) {
  std::vector<int64_t> offsets;
  Layout::dense(llvm::to_vector_of<Dim>(own))
      .broadcastTo(llvm::to_vector_of<Dim>(sizes))
      .forEachOffset([&](int64_t offset) { offsets.push_back(offset); });
  return offsets;
}

/// The elements of a stack of matrices, each transposed if asked. `T` is double
/// or, so that integers wrap, uint64_t.
template <typename T>
static std::vector<T> readMatrices(const HostTensor &tensor, bool transposes) {
  std::vector<T> elements(tensor.size());
  transposes &= getSizes(tensor).size() > 1;
  int64_t columns = getSizes(tensor).back(),
          rows = transposes ? getSizes(tensor).end()[-2] : 1;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    int64_t inside = transposes ? i % (rows * columns) : 0;
    elements[transposes
                 ? i - inside + inside % columns * rows + inside / columns
                 : i] = std::is_floating_point_v<T>
                            ? static_cast<T>(tensor[i].real)
                            : static_cast<T>(tensor[i].integer);
  }
  return elements;
}

template <typename T>
static std::optional<HostTensor> multiply(MatmulOp op, const HostTensor &x,
                                          const HostTensor &y) {
  ArrayRef<int64_t> left = getSizes(x), right = getSizes(y),
                    sizes = op.getType().getShape();
  bool isRow = left.size() == 1, isColumn = right.size() == 1;
  int64_t depth = left.end()[!isRow && op.getTransposeX() ? -2 : -1],
          rows = isRow ? 1 : left.end()[op.getTransposeX() ? -1 : -2],
          columns = isColumn ? 1 : right.end()[op.getTransposeY() ? -2 : -1];
  if (static_cast<double>(op.getType().getNumElements()) *
          static_cast<double>(depth) >
      maxProductWork)
    return std::nullopt;
  ArrayRef<int64_t> batch = sizes.drop_back(!isRow + !isColumn);
  std::vector<T> a = readMatrices<T>(x, op.getTransposeX()),
                 b = readMatrices<T>(y, op.getTransposeY()), sums;
  HostTensor result = allocateResult(op);
  int64_t next = 0;
  for (auto [first, second] : llvm::zip_equal(
           broadcastOffsets(left.drop_back(isRow ? 1 : 2), batch),
           broadcastOffsets(right.drop_back(isColumn ? 1 : 2), batch))) {
    for (int64_t row = 0; row < rows; ++row) {
      sums.assign(columns, 0);
      for (int64_t k = 0; k < depth; ++k) {
        T factor = a[(first * rows + row) * depth + k];
        const T *line = &b[(second * depth + k) * columns];
        for (int64_t column = 0; column < columns; ++column)
          sums[column] += factor * line[column];
      }
      for (T sum : sums)
        result.set(next++, std::is_floating_point_v<T>
                               ? Number{.real = static_cast<double>(sum)}
                               : Number{.integer = static_cast<int64_t>(sum)});
    }
  }
  return result;
}

/// The input position that a tap reads, or -1 if it reads padding.
static int64_t locateTap(const WindowAxis &axis, int64_t output, int64_t tap,
                         bool isTransposed) {
  int64_t shift = tap * axis.dilation - axis.padBefore.getOffset();
  if (isTransposed && (output - shift) % axis.stride != 0)
    return -1;
  int64_t position = isTransposed ? (output - shift) / axis.stride
                                  : output * axis.stride + shift;
  return position >= 0 && position < axis.input.getOffset() ? position : -1;
}

static std::optional<HostTensor> convolve(Operation *op,
                                          ArrayRef<WindowAxis> window,
                                          int64_t groups, const HostTensor &x,
                                          const HostTensor &filter) {
  bool isTransposed = isa<Conv2dTransposeOp, Conv3dTransposeOp>(op);
  HostTensor result = allocateResult(op);
  int64_t inputs = getSizes(x)[1] / groups,
          outputs = getSizes(result)[1] / groups, next = 0;
  Position taps(getSizes(filter).drop_front());
  taps[0] = inputs;
  if (static_cast<double>(result.size()) *
          static_cast<double>(llvm::product_of(taps)) >
      maxWindowWork)
    return std::nullopt;
  ArrayRef<int64_t> image = getSizes(x).drop_front(2),
                    kernel = getSizes(filter).drop_front(2),
                    sizes = getSizes(result);
  int64_t imageArea = llvm::product_of(image),
          kernelArea = llvm::product_of(kernel),
          resultArea = llvm::product_of(sizes.drop_front(2));
  std::vector<double> pixels = readMatrices<double>(x, false),
                      weights = readMatrices<double>(filter, false);
  // The taps of one window that fall on the image, as offsets into a channel of
  // the image and one of the filter.
  std::vector<std::pair<int64_t, int64_t>> reads;
  forEachPosition(sizes.drop_front(2), [&](const Position &at) {
    reads.clear();
    int64_t weight = 0;
    forEachPosition(kernel, [&](const Position &tap) {
      int64_t pixel = 0;
      for (size_t i = 0; i < window.size() && pixel >= 0; ++i) {
        int64_t position = locateTap(window[i], at[i], tap[i], isTransposed);
        pixel = position < 0 ? -1 : pixel * image[i] + position;
      }
      if (pixel >= 0)
        reads.emplace_back(pixel, weight);
      ++weight;
    });
    for (int64_t plane = 0; plane < sizes[0] * sizes[1]; ++plane) {
      int64_t batch = plane / sizes[1], output = plane % sizes[1];
      double sum = 0;
      for (int64_t i = 0; i < inputs; ++i) {
        int64_t input = output / outputs * inputs + i,
                firstPixel = (batch * inputs * groups + input) * imageArea,
                firstWeight = kernelArea *
                              (isTransposed ? input * outputs + output % outputs
                                            : output * inputs + i);
        for (auto [pixel, tap] : reads)
          sum += pixels[firstPixel + pixel] * weights[firstWeight + tap];
      }
      result.set(plane * resultArea + next, {.real = sum});
    }
    ++next;
  });
  return result;
}

template <typename OpType>
static std::optional<HostTensor> pool(OpType op, ArrayRef<WindowAxis> window,
                                      const HostTensor &x) {
  HostTensor result = allocateResult(op);
  auto work = static_cast<double>(result.size());
  for (const WindowAxis &axis : window)
    work *= static_cast<double>(op.getAdaptive() ? 1 : axis.kernel);
  if (work > maxWindowWork)
    return std::nullopt;
  bool isMax = op.getPoolingType() == "max";
  double lowest = x.getType().getElementType().isF64() ? -DBL_MAX : -FLT_MAX;
  int64_t next = 0;
  forEachPosition(getSizes(result), [&](const Position &at) {
    // On each axis, the taps that fall on the input.
    Position starts, steps, counts;
    double divisor = 1;
    for (auto [axis, output] : llvm::zip(window, ArrayRef(at).drop_front(2))) {
      int64_t input = axis.input.getOffset(), cells = axis.output.getOffset(),
              begin = output * axis.stride - axis.padBefore.getOffset(),
              step = axis.dilation, kernel = axis.kernel;
      if (op.getAdaptive()) {
        begin = output * input / cells;
        step = 1;
        kernel = ((output + 1) * input + cells - 1) / cells - begin;
      }
      auto countBefore = [&](int64_t position) {
        return std::min((position - begin + step - 1) / step, kernel);
      };
      int64_t first = std::max<int64_t>((step - 1 - begin) / step, 0),
              count = countBefore(input) - first;
      starts.push_back(begin + first * step);
      steps.push_back(step);
      counts.push_back(std::max<int64_t>(count, 0));
      divisor *= static_cast<double>(
          op.getExclusive() ? count
                            : countBefore(input + axis.padAfter.getOffset()));
    }
    double total = isMax ? lowest : 0;
    Position pixel = at;
    forEachPosition(counts, [&](const Position &tap) {
      for (size_t i = 0; i < tap.size(); ++i)
        pixel[2 + i] = starts[i] + tap[i] * steps[i];
      double value = x[locate(x, pixel)].real;
      total = isMax ? std::max(total, value) : total + value;
    });
    result.set(next++, {.real = isMax ? total : total / divisor});
  });
  return result;
}

std::optional<HostTensor>
paddle::evaluateWindowOrProduct(Operation *op, ArrayRef<HostTensor> operands,
                                ShapeAnalysis &shapes) {
  return llvm::TypeSwitch<Operation *, std::optional<HostTensor>>(op)
      .Case([&](MatmulOp product) {
        return isa<FloatType>(product.getType().getElementType())
                   ? multiply<double>(product, operands[0], operands[1])
                   : multiply<uint64_t>(product, operands[0], operands[1]);
      })
      .Case<Conv2dOp, Conv3dOp, Conv2dTransposeOp, Conv3dTransposeOp>(
          [&](auto conv) {
            return convolve(conv, conv.getWindow(shapes), conv.getGroups(),
                            operands[0], operands[1]);
          })
      .Case<Pool2dOp, Pool3dOp>([&](auto window) {
        return pool(window, window.getWindow(shapes), operands[0]);
      })
      .Default(std::nullopt);
}
