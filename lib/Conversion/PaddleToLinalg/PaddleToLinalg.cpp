// One output element of each primitive that is not a window op.

#include "Generator.h"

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
  Formula total =
      g.accumulate(ranges, g.startAt(op.getStart()),
                   [&](const Formula &a, const Indices &inner) {
                     Indices source;
                     auto nextInner = inner.begin(), nextKept = at.begin();
                     for (bool isReduced : reduced) {
                       source.push_back(isReduced ? *nextInner++ : *nextKept);
                       nextKept += !isReduced || at.size() == input.size();
                     }
                     return op.getStep(a, g.toSumType(g.load(0, source)));
                   });
  return op.getFinish(total, g.toSumType(g.size(count)));
}

static Formula generateMatmul(MatmulOp op, ShapeAnalysis &shapes, Generator &g,
                              Indices at) {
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
                  const Formula &k, bool kIsLast) {
    if (shape.size() == 1)
      return g.toSumType(g.load(input, {k}));
    Indices source;
    for (size_t axis = 0; axis < shape.size() - 2; ++axis)
      source.push_back(min(at[at.size() - (shape.size() - 2) + axis],
                           g.size(shape[axis] - 1)));
    source.insert(source.end(), {kIsLast ? free : k, kIsLast ? k : free});
    return g.toSumType(g.load(input, source));
  };
  Dim depth = x.size() > 1 && op.getTransposeX() ? x[x.size() - 2] : x.back();
  return g.accumulate({{g.size(0), g.size(depth)}}, g.startAt(0),
                      [&](const Formula &sum, const Indices &k) {
                        return sum +
                               load(0, x, row, k[0], !op.getTransposeX()) *
                                   load(1, y, column, k[0], op.getTransposeY());
                      });
}

static Formula generateGather(GatherOp op, ShapeAnalysis &shapes, Generator &g,
                              Indices at) {
  int64_t axis = resolveAxis(op.getX(), op.getAxis());
  auto first = at.begin() + axis, last = first + getRank(op.getIndex());
  Formula index = g.checkIndex(g.load(1, Indices(first, last)),
                               shapes.getShape(op.getX())[axis]);
  at.insert(at.erase(first, last), index);
  return g.load(0, at);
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
  if (succeeded(lowerIndexOp(op, shapes, g)))
    return;
  g.generate([&](const Indices &at) {
    return llvm::TypeSwitch<Operation *, Formula>(op)
        .Case([&](ReduceOpInterface reduce) {
          return generateReduce(reduce, shapes, g, at);
        })
        .Case([&](MatmulOp matmul) {
          return generateMatmul(matmul, shapes, g, at);
        })
        .Case([&](GatherOp gather) {
          return generateGather(gather, shapes, g, at);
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
