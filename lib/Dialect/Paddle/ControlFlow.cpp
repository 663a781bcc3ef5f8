#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::paddle;

RankedTensorType paddle::joinTypes(Type a, Type b) {
  auto x = dyn_cast<RankedTensorType>(a), y = dyn_cast<RankedTensorType>(b);
  if (!x || !y || x.getRank() != y.getRank() ||
      x.getElementType() != y.getElementType())
    return {};
  SmallVector<int64_t> shape(x.getShape());
  for (auto [size, other] : llvm::zip_equal(shape, y.getShape()))
    if (size != other)
      size = ShapedType::kDynamic;
  return x.clone(shape);
}

OperandRange paddle::getYielded(Region &region) {
  return region.front().back().getOperands().drop_front(
      isa<WhileOp>(region.getParentOp()));
}

static Value asCondition(GraphBuilder &g, Value condition) {
  if (!condition)
    return g.fail("a branch or loop lacks its condition");
  auto type = cast<ShapedType>(condition.getType());
  return type.hasStaticShape() && type.getNumElements() == 1
             ? condition
             : g.reshape(condition, {});
}

using Types = decltype(OperationState::types);

static FailureOr<Types> joinAll(GraphBuilder &g, TypeRange a, TypeRange b,
                                StringRef what) {
  if (a.size() != b.size())
    g.fail(what + " " + Twine(a.size()) + " and " + Twine(b.size()) +
           " values");
  Types types;
  for (auto [x, y] : llvm::zip(a, b))
    if (!types.emplace_back(joinTypes(x, y)))
      g.fail(llvm::formatv("{0} {1} and {2}, which differ in rank or element "
                           "type",
                           what, x, y));
  if (g.hasFailed())
    return failure();
  return types;
}

static void discard(Region &region, ShapeAnalysis &shapes) {
  shapes.forget(region);
  region.dropAllReferences();
  region.getBlocks().clear();
}

static SmallVector<Value> finish(GraphBuilder &g, OperationState &state) {
  if (g.hasFailed()) {
    for (std::unique_ptr<Region> &region : state.regions)
      discard(*region, g.getShapes());
    return SmallVector<Value>(state.types.size());
  }
  Operation *op = g.getBuilder().create(state);
  if (failed(g.adopt(op)))
    return SmallVector<Value>(op->getNumResults());
  return op->getResults();
}

SmallVector<Value>
paddle::buildIf(GraphBuilder &g, Value condition,
                function_ref<SmallVector<Value>()> then,
                function_ref<SmallVector<Value>()> otherwise) {
  OperationState state(g.getLoc(), IfOp::getOperationName());
  state.addOperands(asCondition(g, condition));
  SmallVector<Value> a = g.fill(state.addRegion()->emplaceBlock(), then);
  SmallVector<Value> b = g.fill(state.addRegion()->emplaceBlock(), otherwise);
  state.types.resize(a.size());
  if (!g.hasFailed())
    state.types = joinAll(g, ValueRange(a), ValueRange(b), "the branches give")
                      .value_or(state.types);
  return finish(g, state);
}

SmallVector<Value>
paddle::buildWhile(GraphBuilder &g, Value condition, ArrayRef<Value> inits,
                   function_ref<SmallVector<Value>(ValueRange)> body) {
  OperationState state(g.getLoc(), WhileOp::getOperationName());
  state.addOperands(asCondition(g, condition));
  state.addOperands(inits);
  if (!llvm::all_of(inits, [](Value init) {
        return init && isa<RankedTensorType>(init.getType());
      }))
    g.fail("a loop needs values of known rank");
  if (g.hasFailed())
    return SmallVector<Value>(inits.size());
  for (Value init : inits) {
    // An empty list is there to grow.
    auto type = cast<RankedTensorType>(init.getType());
    SmallVector<int64_t> shape(type.getShape());
    std::ranges::replace(shape, 0, ShapedType::kDynamic);
    state.addTypes(type.clone(shape));
  }
  Region &region = *state.addRegion();
  while (true) {
    Block &block = region.emplaceBlock();
    for (Type type : state.types)
      block.addArgument(type, g.getLoc());
    SmallVector<Value> next = g.fill(block, [&] {
      SmallVector<Value> values = body(block.getArguments());
      values.resize(std::max<size_t>(values.size(), 1));
      values.front() = asCondition(g, values.front());
      return values;
    });
    if (g.hasFailed())
      break;
    FailureOr<Types> types =
        joinAll(g, state.types, ValueRange(next).drop_front(),
                "one turn of the loop and the next have");
    if (failed(types) || llvm::equal(*types, state.types))
      break;
    state.types = std::move(*types);
    discard(region, g.getShapes());
  }
  return finish(g, state);
}

Value paddle::buildEmptyList(GraphBuilder &g, RankedTensorType item) {
  SmallVector<int64_t> shape = {0};
  llvm::append_range(shape, item.getShape());
  std::ranges::replace(shape, ShapedType::kDynamic, 0);
  return g.full(shape, item.getElementType(), {});
}

Value paddle::appendSlice(GraphBuilder &g, Value list, Value item) {
  item = g.create<UnsqueezeOp>({item}, {{"axis", SmallVector<int64_t>{0}}});
  if (!item || !list)
    return g.fail("a list or its item is missing");
  int64_t rank = getRank(item);
  if (auto type = dyn_cast<RankedTensorType>(list.getType());
      !type || type.getRank() != rank)
    return g.fail("the items of a list differ in rank");
  if (ArrayRef<Dim>(g.getShapes().getShape(list)).drop_front() !=
      ArrayRef<Dim>(g.getShapes().getShape(item)).drop_front()) {
    auto getItemSizes = [&](Value x) {
      return g.slice(g.create<ShapeOp>({x}), 0, 1, rank);
    };
    Value length = g.size(list, 0);
    Value sizes = g.create<WhereOp>({g.cast(length, getBoolType(list)),
                                     getItemSizes(list), getItemSizes(item)});
    list = g.create<ReshapeOp>({list, g.create<ConcatOp>({length, sizes})},
                               {{"allow_zero", true}});
  }
  return g.create<ConcatOp>({list, item});
}

bool paddle::resolveConstantCondition(Operation *op, ShapeAnalysis &shapes) {
  if (!isa<IfOp, WhileOp>(op))
    return false;
  Dim condition = shapes.getElements(op->getOperand(0)).front();
  if (!condition.isConstant() || (isa<WhileOp>(op) && condition != 0))
    return false;
  shapes.forget(op);
  if (auto loop = dyn_cast<WhileOp>(op)) {
    op->replaceAllUsesWith(loop.getInits());
  } else {
    Region &taken = op->getRegion(condition == 0 ? 1 : 0);
    op->replaceAllUsesWith(getYielded(taken));
    Block::OpListType &ops = taken.front().getOperations();
    op->getBlock()->getOperations().splice(op->getIterator(), ops, ops.begin(),
                                           std::prev(ops.end()));
  }
  op->erase();
  return true;
}

/// The results that are unused, and that no used one depends on in a loop.
static llvm::BitVector findDeadResults(Operation *op) {
  llvm::BitVector dead(op->getNumResults());
  for (OpResult result : op->getResults())
    dead[result.getResultNumber()] = result.use_empty();
  auto loop = dyn_cast<WhileOp>(op);
  if (!loop || dead.none())
    return dead;

  Block *body = loop.getBody();
  OperandRange yielded = getYielded(loop.getBodyRegion());
  SmallVector<Value> pending = {body->back().getOperand(0)};
  auto needOperands = [&](Operation *user) {
    user->walk([&](Operation *nested) {
      llvm::append_range(pending, nested->getOperands());
    });
  };
  for (Operation &nested : body->without_terminator())
    if (!isMemoryEffectFree(&nested))
      needOperands(&nested);
  for (auto [i, value] : llvm::enumerate(yielded))
    if (!dead[i])
      pending.push_back(value);
  DenseSet<Value> needed;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() != body || !needed.insert(value).second)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      dead.reset(argument.getArgNumber());
      pending.push_back(yielded[argument.getArgNumber()]);
    } else {
      needOperands(value.getDefiningOp());
    }
  }
  return dead;
}

static void eraseUnusedInputs(FusedOp group) {
  llvm::BitVector unused;
  for (Value argument : group.getBody()->getArguments())
    unused.push_back(argument.use_empty());
  group->eraseOperands(unused);
  group.getBody()->eraseArguments(unused);
}

static void eraseDeadResults(Operation *op) {
  llvm::BitVector dead = findDeadResults(op);
  bool isLoop = isa<WhileOp>(op);
  SmallVector<unsigned> backwards(dead.set_bits());
  std::ranges::reverse(backwards);
  for (Region &region : op->getRegions()) {
    for (unsigned i : backwards)
      region.front().back().eraseOperand(i + isLoop);
    eraseDeadCode(region.front());
  }
  if (auto group = dyn_cast<FusedOp>(op))
    eraseUnusedInputs(group);
  if (dead.none())
    return;
  if (isLoop) {
    for (unsigned i : backwards)
      op->eraseOperand(i + 1);
    op->getRegion(0).front().eraseArguments(dead);
  }
  IRRewriter(op->getContext()).eraseOpResults(op, dead);
}

void paddle::eraseDeadCode(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op))
      op.erase();
    else if (isa<IfOp, WhileOp, FusedOp>(op))
      eraseDeadResults(&op);
  }
}
