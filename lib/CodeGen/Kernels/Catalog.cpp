#include "Catalog.h"
#include "Operands.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

using namespace mlir;
using namespace mlir::paddle;

using Cost = std::optional<double>;

/// What loading or storing an element costs, and a step of plain loops.
constexpr double moveCost = 4, scalarCost = 32;

static double count(ArrayRef<Dim> sizes) {
  return Dim::product(sizes).estimate();
}

static Shape getOperandShape(const Group &group, unsigned position) {
  return group.shapes.getShape(group.anchor->getOperand(position));
}

/// Reading each operand once and writing the result.
static double estimateTraffic(const Group &group) {
  double elements = count(group.shape);
  for (Value input : group.op->getOperands())
    elements += count(group.shapes.getShape(input));
  return elements * moveCost;
}

static double countFormulaSteps(const Group &group) {
  return count(group.shape) *
         static_cast<double>(group.formula.getNodes().size());
}

/// The anchor, if it is of this type and has a kernel that takes an epilogue.
template <typename OpType>
static OpType getTunedAnchor(const Group &group) {
  auto op = dyn_cast_if_present<OpType>(group.anchor);
  return op && takesEpilogue(op, group.shapes) ? op : nullptr;
}

static Window getWindow(const Group &group) {
  return getWindow(group.anchor, group.shapes);
}

/// The anchor, if it is a convolution of floats or of integers with a kernel.
static Operation *getTunedConv(const Group &group) {
  return getTunedAnchor<Conv2dOp>(group) ||
                 getTunedAnchor<Conv2dIntegerOp>(group)
             ? group.anchor
             : nullptr;
}

static double countTaps(const Group &group) {
  Window window = getWindow(group);
  return static_cast<double>(window[0].kernel * window[1].kernel);
}

// Costs.

static Cost estimateView(const Group &group) {
  return !group.anchor && group.formula->kind == Formula::Input ? Cost(0)
                                                                : std::nullopt;
}

static Cost estimateCopy(const Group &group) {
  return group.getYielded().getDefiningOp<AssignOp>() &&
                 group.op->getRegion(0).front().getOperations().size() == 2
             ? Cost(estimateTraffic(group))
             : std::nullopt;
}

static Cost estimateMap(const Group &group) {
  if (group.anchor || !canVectorize(group.formula))
    return std::nullopt;
  return estimateTraffic(group) + countFormulaSteps(group);
}

template <typename OpType>
static Cost estimateMove(const Group &group) {
  return group.getLoneAnchor<OpType>() ? Cost(estimateTraffic(group))
                                       : std::nullopt;
}

static Cost estimateRepeat(const Group &group) {
  auto resize = group.getLoneAnchor<NearestInterpOp>();
  return resize && findRepeats(resize, group.shapes)
             ? Cost(estimateTraffic(group))
             : std::nullopt;
}

static Cost estimateReduce(const Group &group) {
  return getElementTypeOrSelf(group.getYielded()).isF32()
             ? estimateMove<ReduceOpInterface>(group)
             : std::nullopt;
}

static Cost estimateRowNorm(const Group &group) {
  constexpr double passes = 3;
  return group.anchor && normalizesRows(group.anchor)
             ? Cost(passes * estimateTraffic(group))
             : std::nullopt;
}

/// How many products each element of a matmul's result sums.
static double getDepth(MatmulOp op, const Group &group) {
  Shape lhs = getOperandShape(group, 0);
  return lhs.end()[op.getTransposeX() && lhs.size() > 1 ? -2 : -1].estimate();
}

static Cost estimateMatmul(const Group &group) {
  auto op = getTunedAnchor<MatmulOp>(group);
  if (!op && !getTunedAnchor<MatmulIntegerOp>(group))
    return std::nullopt;
  bool isColumn = getRank(group.anchor->getOperand(1)) == 1;
  return estimateContraction(
             count(ArrayRef(group.shape).drop_back(isColumn ? 0 : 1)),
             op ? getDepth(op, group)
                : getOperandShape(group, 0).back().estimate(),
             isColumn ? 1 : group.shape.back().estimate(), group.target) /
         chooseDot(group.anchor, group.target).getSpeed();
}

static Cost estimateMatmulBlocks(const Group &group) {
  auto op = getTunedAnchor<MatmulBlocksOp>(group);
  return op ? Cost(count(group.shape) * static_cast<double>(op.getDepth()))
            : std::nullopt;
}

static Cost estimateAttention(const Group &group) {
  if (!group.getLoneAnchor<AttentionOp>())
    return std::nullopt;
  Shape key = getOperandShape(group, 1);
  return count(ArrayRef(group.shape).drop_back()) * key.end()[-2].estimate() *
         (key.back() + group.shape.back()).estimate();
}

static Cost estimateConv(const Group &group) {
  Operation *op = getTunedConv(group);
  if (!op)
    return std::nullopt;
  Shape filter = getOperandShape(group, 1);
  auto groups = static_cast<double>(getGroups(op));
  double pixels = group.shape[0].estimate() * group.shape[2].estimate() *
                  group.shape[3].estimate();
  return groups *
         estimateContraction(pixels, count(ArrayRef(filter).drop_front()),
                             filter[0].estimate() / groups, group.target) /
         chooseDot(op, group.target).getSpeed();
}

static Cost estimateTransposedConv(const Group &group) {
  auto op = getTunedAnchor<Conv2dTransposeOp>(group);
  if (!op)
    return std::nullopt;
  Shape image = getOperandShape(group, 0), filter = getOperandShape(group, 1);
  return estimateContraction(count({image[0], image[2], image[3]}),
                             count({filter[0], filter[2], filter[3]}),
                             filter[1].estimate(), group.target);
}

template <int64_t tile>
static Cost estimateWinogradTile(const Group &group) {
  auto op = getTunedAnchor<Conv2dOp>(group);
  return op ? estimateWinograd(op, tile, group.shapes, group.target)
            : std::nullopt;
}

static Cost estimateDepthwise(const Group &group) {
  Operation *op = getTunedConv(group);
  if (!op || getOperandShape(group, 1)[1] != 1 ||
      group.shape[1] != getGroups(op) ||
      (isa<Conv2dIntegerOp>(op) && !findColumnZeros(op)) ||
      !fitsStencil(getWindow(group)))
    return std::nullopt;
  // Each multiply-add has a load of its own.
  return 2 * count(group.shape) * countTaps(group);
}

static Cost estimatePool(const Group &group) {
  return getTunedAnchor<Pool2dOp>(group)
             ? Cost(2 * count(group.shape) * countTaps(group))
             : std::nullopt;
}

/// Plain loops have no epilogue, and leave concat and pad to copies.
static Cost estimateLoops(const Group &group) {
  if (!group.anchor)
    return scalarCost * (estimateTraffic(group) + countFormulaSteps(group)) /
           moveCost;
  if (group.op->getRegion(0).front().getOperations().size() > 2 ||
      isComposite(group.anchor) || isa<ConcatOp, PadOp>(group.anchor))
    return std::nullopt;
  // A gather reads only what it gives.
  if (group.anchor->hasTrait<TakesIndices>())
    return 2 * moveCost * count(group.shape);
  double depth = 0;
  if (auto matmul = dyn_cast<MatmulOp>(group.anchor))
    depth = getDepth(matmul, group);
  else if (isa<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(
               group.anchor))
    depth = count(ArrayRef(getOperandShape(group, 1))) /
            std::max(1.0, group.shape[1].estimate());
  else if (getTunedAnchor<Pool2dOp>(group))
    depth = countTaps(group);
  return scalarCost *
         (estimateTraffic(group) / moveCost + count(group.shape) * depth);
}

// Layouts.

static bool always(const Group &) { return true; }

/// With dynamic sizes, a contraction may store its last row several times.
static bool hasStaticShape(const Group &group) {
  return Dim::product(group.shape).isConstant();
}

static Order rowMajor(const Group &, LayoutOf) { return {}; }

/// The order in which a transpose that follows, as of heads, is free.
static Order orderForReader(const Group &group, LayoutOf) {
  for (Operation *user : group.op->getUsers())
    if (auto transpose = dyn_cast<TransposeOp>(user)) {
      Order order = llvm::map_to_vector(transpose.getPerm(), [&](int64_t axis) {
        return resolveAxis(transpose, axis);
      });
      if (order.back() == std::ssize(order) - 1)
        return order;
    }
  return {};
}

static Order imageOrder(const Group &, LayoutOf) {
  return llvm::to_vector(channelsLast);
}

static SmallVector<Layout> getSourceLayouts(const Group &group,
                                            LayoutOf layoutOf) {
  return llvm::map_to_vector(group.sources, [&](Value source) {
    return layoutOf(source).broadcastTo(group.formulaShape);
  });
}

/// The layout of the source that repeats the least.
static Layout getLeadingLayout(ArrayRef<Layout> sources, const Group &group) {
  auto countReal = [](const Layout &layout) {
    return llvm::count_if(layout.strides,
                          [](Dim stride) { return stride != 0; });
  };
  return sources.empty() ? Layout::dense(group.formulaShape)
                         : *std::ranges::max_element(sources, {}, countReal);
}

static SmallVector<Layout> getOperandLayouts(const Group &group,
                                             LayoutOf layoutOf) {
  return llvm::map_to_vector(getDataOperands(group.anchor), layoutOf);
}

static SmallVector<Layout> getModelsOfLoops(const Group &group,
                                            LayoutOf layoutOf) {
  if (!group.anchor)
    return getSourceLayouts(group, layoutOf);
  if (isa<NearestInterpOp, BilinearInterpOp, Pool2dOp>(group.anchor))
    return {layoutOf(group.anchor->getOperand(0))};
  return {};
}

// Generators.

static TensorRef lookupFirst(EntryFunction &entry, const Group &group) {
  return lookupInput(entry, group.anchor);
}

static TensorRef lookupImage(EntryFunction &entry, const Group &group) {
  TensorRef image = lookupFirst(entry, group);
  return image.with(toChannelsLast(image.layout));
}

template <int64_t tile>
static void emitWinogradTile(EntryFunction &entry, const Group &group,
                             const Epilogue &epilogue) {
  emitWinograd(entry, lookupImage(entry, group),
               lookupWeights(entry, group.anchor), getWindow(group), tile,
               epilogue.map(toChannelsLast));
}

static void emitStencilGroup(EntryFunction &entry, const Group &group,
                             const Epilogue &epilogue) {
  emitStencil(entry, group.anchor, lookupImage(entry, group), getWindow(group),
              epilogue.map(toChannelsLast));
}

/// Winograd's method rounds differently, so it has to win clearly.
template <int64_t tile>
constexpr KernelKind winograd = {.name = "winograd",
                                 .tile = tile,
                                 .handicap = 1 / 0.85,
                                 .estimateCost = estimateWinogradTile<tile>,
                                 .readsChannelsTogether = always,
                                 .getOnlyOrder = imageOrder,
                                 .emit = emitWinogradTile<tile>};

ArrayRef<KernelKind> paddle::getKernelKinds() {
  using Entry = EntryFunction;
  static constexpr KernelKind kinds[] = {
      {.name = "view", .isPlain = true, .estimateCost = estimateView},
      {.name = "copy",
       .isPlain = true,
       .estimateCost = estimateCopy,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitCopy(entry, entry.lookup(group.op->getOperand(0)),
                      epilogue.output());
           }},
      {.name = "map",
       .estimateCost = estimateMap,
       .getModels = getSourceLayouts,
       .worksInPlace = always,
       .emit = [](Entry &entry, const Group &,
                  const Epilogue &epilogue) { emitMap(entry, epilogue); }},
      {.name = "concat",
       .isPlain = true,
       .estimateCost = estimateMove<ConcatOp>,
       .getModels = getOperandLayouts,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitConcat(entry, cast<ConcatOp>(group.anchor), epilogue.output());
           }},
      {.name = "pad",
       .isPlain = true,
       .estimateCost = estimateMove<PadOp>,
       .getModels = getOperandLayouts,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             auto pad = cast<PadOp>(group.anchor);
             emitPad(entry, lookupFirst(entry, group),
                     llvm::to_vector_of<Dim>(pad.getPaddings()), pad.getValue(),
                     epilogue.output());
           }},
      {.name = "repeat",
       .estimateCost = estimateRepeat,
       .getModels = getModelsOfLoops,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitRepeat(entry, lookupFirst(entry, group),
                        *findRepeats(cast<NearestInterpOp>(group.anchor),
                                     group.shapes),
                        epilogue.output());
           }},
      {.name = "reduce",
       .estimateCost = estimateReduce,
       .getOnlyOrder =
           [](const Group &group, LayoutOf layoutOf) {
             return getReducedOrder(
                 cast<ReduceOpInterface>(group.anchor),
                 getLeadingLayout(getSourceLayouts(group, layoutOf), group));
           },
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             auto sources = ArrayRef(epilogue.tensors).drop_front();
             auto layouts =
                 llvm::map_to_vector(sources, [](const TensorRef &source) {
                   return source.layout;
                 });
             emitReduce(entry, cast<ReduceOpInterface>(group.anchor),
                        group.formula, sources,
                        getLeadingLayout(layouts, group), epilogue.output());
           }},
      {.name = "row_norm",
       .estimateCost = estimateRowNorm,
       .getOnlyOrder = rowMajor,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitRowNorm(entry, group.anchor, epilogue.output());
           }},
      {.name = "matmul",
       .estimateCost = estimateMatmul,
       .getOnlyOrder = rowMajor,
       .worksInPlace = hasStaticShape,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitMatmul(entry, group.anchor, epilogue);
           }},
      {.name = "attention",
       .estimateCost = estimateAttention,
       .getOnlyOrder = orderForReader,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitAttention(entry, cast<AttentionOp>(group.anchor),
                           epilogue.output());
           }},
      {.name = "matmul_blocks",
       .estimateCost = estimateMatmulBlocks,
       .getOnlyOrder = rowMajor,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitMatmulBlocks(entry, cast<MatmulBlocksOp>(group.anchor),
                              epilogue);
           }},
      {.name = "depthwise",
       .estimateCost = estimateDepthwise,
       .readsChannelsTogether = always,
       .getOnlyOrder = imageOrder,
       .emit = emitStencilGroup},
      {.name = "pool",
       .estimateCost = estimatePool,
       .readsChannelsTogether = always,
       .getOnlyOrder = imageOrder,
       .emit = emitStencilGroup},
      {.name = "conv",
       .estimateCost = estimateConv,
       .readsChannelsTogether =
           [](const Group &group) {
             return readsChannelsTogether(group.anchor, group.shapes,
                                          group.target);
           },
       .getOnlyOrder = imageOrder,
       .worksInPlace = hasStaticShape,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitConv(entry, group.anchor, lookupFirst(entry, group),
                      ::getWindow(group), epilogue);
           }},
      winograd<2>,
      winograd<4>,
      {.name = "conv_transpose",
       .estimateCost = estimateTransposedConv,
       .readsChannelsTogether = always,
       .getOnlyOrder = imageOrder,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             emitTransposedConv(entry, cast<Conv2dTransposeOp>(group.anchor),
                                epilogue);
           }},
      // The costs are too rough to say that scalar code beats a tuned kernel.
      {.name = "loops",
       .isPlain = true,
       .handicap = 1e3,
       .estimateCost = estimateLoops,
       .getModels = getModelsOfLoops,
       .emit =
           [](Entry &entry, const Group &group, const Epilogue &epilogue) {
             if (group.anchor)
               emitLinalg(entry, group.anchor, epilogue.output());
             else
               emitLinalgMap(entry, flatten(epilogue));
           }},
  };
  return kinds;
}

const KernelKind *paddle::findKernelKind(FusedOp group) {
  for (const KernelKind &kind : getKernelKinds())
    if (group.getKernel() == kind.name &&
        group.getTile().value_or(0) == kind.tile)
      return &kind;
  return nullptr;
}

Value paddle::getViewedSource(const Group &group) {
  return group.sources[group.formula->value.integer - 1];
}
