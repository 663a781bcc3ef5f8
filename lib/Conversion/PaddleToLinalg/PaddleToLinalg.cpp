// One output element of each primitive that is not a window op.

#include "Generator.h"

#include <numeric>

using namespace mlir;
using namespace mlir::paddle;
using Indices = Generator::Indices;

static Formula generateReduce(ReduceOpInterface op, ShapeAnalysis &shapes,
                              Generator &g, const Indices &at) {
  Shape input = shapes.getShape(op->getOperand(0));
  SmallVector<bool> reduced = op.getReducedAxes();
  SmallVector<Generator::Range> ranges;
  Dim count = 1;
  for (auto [size, isReduced] : llvm::zip_equal(input, reduced)) {
    if (isReduced) {
      ranges.emplace_back(g.size(0), g.size(size));
      count = count * size;
    }
  }
  auto read = [&](const Indices &inner) {
    Indices source;
    auto nextInner = inner.begin(), nextKept = at.begin();
    for (bool isReduced : reduced) {
      source.push_back(isReduced ? *nextInner++ : *nextKept);
      nextKept += !isReduced || at.size() == input.size();
    }
    return g.toSumType(g.load(0, source));
  };
  auto addEach = [&](ArrayRef<Generator::Range> part, const Formula &start) {
    return g.accumulate(part, start,
                        [&](const Formula &a, const Indices &inner) {
                          return op.getStep(a, read(inner));
                        });
  };
  Formula total = g.startAt(op.getStart());
  // LLVM may not reorder floats, so each step would wait for the one before.
  if (g.getSite().shareLines && isa<FloatType>(g.getSumType()) &&
      !ranges.empty()) {
    constexpr int together = 8;
    Formula groups = ranges.back().second >> llvm::Log2_32(together);
    SmallVector<Generator::Range> grouped = ranges;
    grouped.back().second = groups;
    ranges.back().first = groups * together;
    total = g.accumulate(
        grouped, total, [&](const Formula &a, const Indices &inner) {
          Indices terms;
          for (int i = 0; i < together; ++i)
            terms.push_back(read(with(inner, std::ssize(inner) - 1,
                                      inner.back() * together + i)));
          for (int half = together / 2; half > 0; half /= 2)
            for (int i = 0; i < half; ++i)
              terms[i] = op.getStep(terms[i], terms[i + half]);
          return op.getStep(a, terms[0]);
        });
  }
  total = addEach(ranges, total);
  return op.getFinish(total, g.toSumType(g.size(count)));
}

static Dim getDepth(MatmulOp op, ShapeAnalysis &shapes) {
  Shape x = shapes.getShape(op.getX());
  return x.size() > 1 && op.getTransposeX() ? x[x.size() - 2] : x.back();
}

/// Term `k` of the result's element `at`.
static Formula generateTerm(MatmulOp op, ShapeAnalysis &shapes, Generator &g,
                            Indices at, const Formula &k) {
  Shape x = shapes.getShape(op.getX()), y = shapes.getShape(op.getY());
  // What is left of `at` is the batch.
  auto takeLast = [&](bool isMatrix) {
    Formula index = isMatrix ? at.back() : g.size(0);
    if (isMatrix)
      at.pop_back();
    return index;
  };
  Formula column = takeLast(y.size() > 1), row = takeLast(x.size() > 1);
  auto load = [&](unsigned input, const Shape &shape, const Formula &free,
                  bool kIsLast) {
    if (shape.size() == 1)
      return g.toSumType(g.load(input, {k}));
    Indices source;
    for (size_t axis = 0; axis < shape.size() - 2; ++axis)
      source.push_back(min(at[at.size() - (shape.size() - 2) + axis],
                           g.size(shape[axis] - 1)));
    source.insert(source.end(), {kIsLast ? free : k, kIsLast ? k : free});
    return g.toSumType(g.load(input, source));
  };
  return load(0, x, row, !op.getTransposeX()) *
         load(1, y, column, op.getTransposeY());
}

static Formula generateMatmul(MatmulOp op, ShapeAnalysis &shapes, Generator &g,
                              const Indices &at) {
  return g.accumulate(g.cover(getDepth(op, shapes)), g.startAt(0),
                      [&](const Formula &sum, const Indices &k) {
                        return sum + generateTerm(op, shapes, g, at, k[0]);
                      });
}

/// Adds to a few whole rows of the result at a time, if it can hold the sums.
/// They share each row of the right side.
static LogicalResult lowerMatmulByRows(MatmulOp op, ShapeAnalysis &shapes,
                                       Generator &g) {
  constexpr int64_t termsAtOnce = 4, mostRows = 4;
  Shape shape = shapes.getShape(op);
  if (g.findVectorAxis() != std::ssize(shape) - 1 || getRank(op.getY()) < 2 ||
      op.getTransposeY() || g.getSumType() != g.getResultType())
    return failure();
  int64_t rowAxis = std::ssize(shape) - 2,
          rows = getRank(op.getX()) > 1 && shape[rowAxis].isConstant()
                     ? std::gcd(shape[rowAxis].getOffset(), mostRows)
                     : 1;
  Formula depth = g.size(getDepth(op, shapes)),
          groups = depth >> llvm::Log2_64(termsAtOnce);
  auto computeRows = [&](const Indices &line) {
    auto setRows = [&](function_ref<Formula(const Indices &)> element) {
      g.forEach(g.cover(shape.back()), [&](const Indices &column) {
        SmallVector<std::pair<Formula, Indices>> results;
        Indices at = with(line, rowAxis + 1, column[0]);
        for (int64_t row = 0; row < rows; ++row) {
          if (row > 0)
            at[rowAxis] = at[rowAxis] + 1;
          results.emplace_back(element(at), at);
        }
        for (const auto &[value, place] : results)
          g.store(value, place);
      });
    };
    auto addTerms = [&](const Formula &first, int64_t count) {
      setRows([&](const Indices &at) {
        Formula sum = g.loadResult(at);
        for (int64_t k = 0; k < count; ++k)
          sum = sum +
                generateTerm(op, shapes, g, at, first + static_cast<double>(k));
        return sum;
      });
    };
    setRows([&](const Indices &) { return g.startAt(0); });
    g.forEach({{g.size(0), groups}}, [&](const Indices &i) {
      addTerms(i[0] * termsAtOnce, termsAtOnce);
    });
    g.forEach({{groups * termsAtOnce, depth}},
              [&](const Indices &k) { addTerms(k[0], 1); });
  };
  g.forEachLine(shape, rowAxis + 1, [&](const Indices &line) {
    if (rows == 1)
      return computeRows(line);
    g.when(equal(line[rowAxis] & static_cast<double>(rows - 1), 0),
           [&] { computeRows(line); });
  });
  return success();
}

/// Picks one of `sizes` by the index, if there is one.
static Formula generateShape(ArrayRef<Dim> sizes, Generator &g,
                             const Formula &index) {
  Formula result = g.size(0);
  for (auto [axis, size] : llvm::enumerate(sizes))
    result =
        select(equal(index, static_cast<double>(axis)), g.size(size), result);
  return result;
}

void paddle::lowerToLinalg(Operation *op, ShapeAnalysis &shapes,
                           const LinalgSite &site) {
  Generator g(op, site);
  generateOp(op, shapes, g);
}

void paddle::generateOp(Operation *op, ShapeAnalysis &shapes, Generator &g) {
  auto product = dyn_cast<MatmulOp>(op);
  if (succeeded(lowerIndexOp(op, shapes, g)) ||
      (product && succeeded(lowerMatmulByRows(product, shapes, g))))
    return;
  g.generate([&](const Indices &at) {
    return llvm::TypeSwitch<Operation *, Formula>(op)
        .Case([&](ReduceOpInterface reduce) {
          return generateReduce(reduce, shapes, g, at);
        })
        .Case([&](MatmulOp matmul) {
          return generateMatmul(matmul, shapes, g, at);
        })
        .Case([&](ShapeOp shape) {
          return generateShape(shapes.getShape(shape.getX()), g, at[0]);
        })
        .Case([&](ArangeOp arange) {
          return g.size(shapes.getElements(arange.getStart())[0]) +
                 at[0] * g.size(shapes.getElements(arange.getStep())[0]);
        })
        .Default([&](Operation *) {
          return generateWindowElement(op, shapes, g, at);
        });
  });
}
