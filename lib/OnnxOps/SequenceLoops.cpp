// A Loop that carries sequences becomes one that carries two tensors for each.

#include "Converter.h"
#include "Sequences.h"
#include "paddle-mlir/Dialect/Paddle/TensorArray.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

// Before its values, a Loop and its body take a count and a condition, and the
// body gives a condition.
constexpr unsigned firstOperand = 2, firstYielded = 1;

static Block &getBody(Operation *loop) {
  return getGraph(loop, "body")->front();
}

static OperandRange getCarried(Operation *loop) {
  return loop->getOperands().drop_front(firstOperand);
}

/// A sequence that the model gives out must stay one.
static bool reachesOutput(Value sequence) {
  llvm::SetVector<Operation *> users;
  users.insert_range(sequence.getUsers());
  for (size_t i = 0; i < users.size(); ++i)
    if (Operation *user = users[i];
        makesSequence(user) || onnx::getOpType(user) == "Identity")
      users.insert_range(user->getUsers());
  return llvm::any_of(users, llvm::IsaPred<func::ReturnOp>);
}

bool from_onnx::carriesKnownSequences(Operation *op) {
  if (onnx::getOpType(op) != "Loop" || !getGraph(op, "body") ||
      op->getNumRegions() != 1 || op->getNumOperands() <= firstOperand ||
      getBody(op).getNumArguments() != op->getNumOperands() ||
      op->getNumResults() < getCarried(op).size() ||
      getBody(op).back().getNumOperands() != op->getNumResults() + firstYielded)
    return false;
  auto isTensor = [](Value value) {
    return isa<RankedTensorType>(value.getType());
  };
  return llvm::any_of(getCarried(op), isKnownSequence) &&
         llvm::all_of(getCarried(op),
                      [&](Value value) {
                        return isTensor(value) || isKnownSequence(value);
                      }) &&
         llvm::all_of(op->getOperands().take_front(firstOperand),
                      [&](Value value) {
                        return isTensor(value) || !onnx::isGiven(value);
                      }) &&
         llvm::none_of(llvm::zip(getCarried(op), op->getResults()),
                       [&](auto pair) {
                         auto [init, result] = pair;
                         return !isTensor(init) && reachesOutput(result);
                       });
}

/// Null if the sequence is empty, or not known.
RankedTensorType Converter::findItemType(Value sequence) {
  Operation *source = sequence.getDefiningOp();
  if (source && onnx::getOpType(source) == "If") {
    unsigned position = cast<OpResult>(sequence).getResultNumber();
    for (Region &branch : source->getRegions())
      if (Operation &yield = branch.front().back();
          position < yield.getNumOperands())
        if (RankedTensorType type = findItemType(yield.getOperand(position)))
          return type;
  }
  if (!isKnownSequence(sequence))
    return {};
  OpBuilder builder(source);
  GraphBuilder b(builder, shapes, source->getLoc());
  auto inliner = [&](Region &graph, ValueRange inputs) {
    return inlineGraph(graph, inputs, b);
  };
  Node n(source, b, onnx::getOpset(source), inliner);
  Value item = readAnyItem(n, sequence);
  auto type = item ? dyn_cast<RankedTensorType>(item.getType()) : nullptr;
  b.rollBack();
  return type;
}

/// For each value of the loop. What an empty sequence will hold shows in a
/// trial of the first iteration.
SmallVector<RankedTensorType> Converter::findItemTypes(Operation *loop) {
  OpBuilder builder(loop);
  Operation *trial = builder.clone(*loop);
  Block &body = getBody(trial);
  for (auto [argument, type] :
       llvm::zip(body.getArguments(),
                 ArrayRef<Type>{builder.getI64Type(), builder.getI1Type()}))
    if (!isa<RankedTensorType>(argument.getType()))
      argument.setType(RankedTensorType::get({}, type));
  for (auto [argument, init] : llvm::zip(
           body.getArguments().drop_front(firstOperand), getCarried(loop))) {
    if (auto type = dyn_cast<RankedTensorType>(init.getType()))
      argument.setType(type);
    else
      argument.replaceAllUsesWith(init);
  }
  std::string error;
  convertFrom(&body.front(), error);
  SmallVector<RankedTensorType> types;
  for (auto [init, next] :
       llvm::zip(getCarried(loop),
                 body.back().getOperands().drop_front(firstYielded))) {
    RankedTensorType type = findItemType(init);
    types.push_back(type ? type : findItemType(next));
  }
  // It is the likeliest cause if a type is missing.
  body.walk([&](Operation *op) {
    if (error.empty() && !makesSequence(op) && onnx::getOpType(op) != "If" &&
        !getRefusal(op).empty())
      error = ("of the " + onnx::getOpType(op) + " in its subgraph, " +
               getRefusal(op))
                  .str();
  });
  refuse(loop, error.empty()
                   ? "the rank of the tensors in its sequence is not known"
                   : error);
  erase(trial);
  return types;
}

void Converter::convertSequenceLoop(Operation *loop) {
  SmallVector<RankedTensorType> items = findItemTypes(loop);
  SmallVector<unsigned> sequences;
  for (auto [position, init] : llvm::enumerate(getCarried(loop))) {
    if (isa<RankedTensorType>(init.getType()))
      continue;
    if (!items[position])
      return;
    sequences.push_back(position);
  }

  // The data takes the sequence's place, and the tables follow all values.
  OpBuilder builder(loop);
  Location loc = loop->getLoc();
  size_t carried = getCarried(loop).size();
  SmallVector<Type> types(loop->getResultTypes());
  types.insert(types.begin() + carried, sequences.size(),
               builder.getNoneType());
  auto flat = onnx::NodeOp::create(
      builder, loc, types, loop->getOperands(), builder.getStringAttr("Loop"),
      nullptr, nullptr, builder.getStrArrayAttr({"body"}), 1);
  IRMapping mapping;
  loop->getRegion(0).cloneInto(&flat->getRegion(0), mapping);
  Block &body = getBody(flat);
  Operation *yield = &body.back();
  SmallVector<Operation *> readers;
  SmallVector<Value> results(flat.getResults());
  results.erase(results.begin() + carried,
                results.begin() + carried + sequences.size());
  for (auto [count, i] : llvm::enumerate(sequences)) {
    auto unwrap = [&](Operation *user, unsigned first) {
      builder.setInsertionPoint(user);
      Operation *parts =
          createToArray(builder, loc, user->getOperand(first + i), items[i]);
      user->setOperand(first + i, parts->getResult(0));
      user->insertOperands(first + carried + count, parts->getResult(1));
      return parts;
    };
    readers.push_back(unwrap(flat, firstOperand));
    unwrap(yield, firstYielded);
    builder.setInsertionPointToStart(&body);
    Value data = body.getArgument(firstOperand + i),
          whole = createFromArray(builder, loc, data,
                                  body.addArgument(builder.getNoneType(), loc));
    data.replaceAllUsesExcept(whole, whole.getDefiningOp());
    builder.setInsertionPointAfter(flat);
    results[i] = createFromArray(builder, loc, results[i],
                                 flat.getResult(carried + count));
  }

  // The yield keeps the results alive and up to date while they are replaced.
  builder.setInsertionPoint(loop);
  Operation *holder = onnx::YieldOp::create(builder, loc, results);
  llvm::erase_if(readers, [&](Operation *reader) { return convert(reader); });
  if (readers.empty() && convert(flat)) {
    loop->replaceAllUsesWith(holder->getOperands());
    erase(loop);
    return erase(holder);
  }
  refuse(loop, getRefusal(readers.empty() ? flat : readers.front()));
  erase(holder);
  erase(flat);
  for (Operation *reader : readers)
    erase(reader);
}
