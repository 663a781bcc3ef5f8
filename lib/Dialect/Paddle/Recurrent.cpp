#include "paddle-mlir/Dialect/Paddle/Recurrent.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static Setting firstAxis() { return {"axis", SmallVector<int64_t>{0}}; }

static Value sliceBy(GraphBuilder &g, Value x, Value start, Value end) {
  return g.create<SliceOp>({x, start, end},
                           {{"axes", SmallVector<int64_t>{0}}});
}

static Value buildZeros(GraphBuilder &g, ArrayRef<Value> sizes, Value like) {
  return g.create<ExpandOp>({g.scalar(0, like), g.create<ConcatOp>(sizes)});
}

RecurrentResults paddle::buildRecurrent(GraphBuilder &g,
                                        const RecurrentNetwork &network) {
  int64_t directions = network.bidirectional ? 2 : 1;
  if (network.weights.empty() || network.weights.size() % (4 * directions) != 0)
    g.fail("rnn needs four weights for each layer and direction");
  bool isLstm = network.mode == "LSTM";
  Value x = network.x;
  SmallVector<Value> hidden, cell, outputs;
  for (int64_t i = 0; 4 * i < std::ssize(network.weights) && !g.hasFailed();
       ++i) {
    ArrayRef<Value> weights = network.weights.slice(4 * i, 4);
    auto getBias = [&](Value bias) {
      return bias ? bias : buildZeros(g, {g.size(weights[0], 0)}, x);
    };
    auto getState = [&](Value all) {
      return all ? g.slice(all, 0, i, i + 1)
                 : buildZeros(
                       g,
                       {g.integers({1}), g.size(x, 1), g.size(weights[1], 1)},
                       x);
    };
    Value state = getState(network.hidden);
    if (isLstm)
      state = g.create<ConcatOp>({state, getState(network.cell)});
    SmallVector<Value> operands = {
        x,    weights[0], weights[1], getBias(weights[2]), getBias(weights[3]),
        state};
    if (network.lengths)
      operands.push_back(network.lengths);
    Value all = g.create<RnnOp>(
        operands, {{"mode", network.mode}, {"reverse", i % directions == 1}});

    Value time = g.size(x, 0);
    auto after = [&](double steps) {
      return g.create<ScaleOp>({time}, {{"bias", steps}});
    };
    outputs.push_back(sliceBy(g, all, g.integers({0}), time));
    hidden.push_back(sliceBy(g, all, time, after(1)));
    if (isLstm)
      cell.push_back(sliceBy(g, all, after(1), after(2)));
    if (std::ssize(outputs) == directions) {
      x = directions == 1 ? outputs.front()
                          : g.create<ConcatOp>(outputs, {{"axis", 2}});
      outputs.clear();
    }
  }
  auto join = [&](ArrayRef<Value> states) {
    return states.size() == 1 ? states.front() : g.create<ConcatOp>(states);
  };
  RecurrentResults results{x, join(hidden), isLstm ? join(cell) : Value()};
  return g.hasFailed() ? RecurrentResults() : results;
}

/// The next states, from the input's share of the gates and the last states.
static SmallVector<Value> step(GraphBuilder &g, RnnOp op, Value fromInput,
                               ValueRange states, Value weight) {
  int64_t width = op.getWeightHh().getType().getDimSize(1);
  auto gate = [&](Value gates, int64_t i) {
    return g.slice(gates, 1, i * width, (i + 1) * width);
  };
  auto add = [&](Value a, Value b) { return g.create<AddOp>({a, b}); };
  auto times = [&](Value a, Value b) { return g.create<MultiplyOp>({a, b}); };
  Value fromState = g.create<LinearOp>({states[0], weight, op.getBiasHh()});
  if (op.getMode() == "GRU") {
    auto open = [&](int64_t i) {
      return g.create<SigmoidOp>({add(gate(fromInput, i), gate(fromState, i))});
    };
    Value candidate = g.create<TanhOp>(
        {add(gate(fromInput, 2), times(open(0), gate(fromState, 2)))});
    return {add(times(g.create<SubtractOp>({states[0], candidate}), open(1)),
                candidate)};
  }
  Value gates = add(fromInput, fromState);
  if (op.getMode() != "LSTM")
    return {op.getMode() == "RNN_TANH" ? g.create<TanhOp>({gates})
                                       : g.create<ReluOp>({gates})};
  auto open = [&](int64_t i) { return g.create<SigmoidOp>({gate(gates, i)}); };
  Value kept = times(open(1), states[1]), input = open(0);
  Value cell = add(kept, times(input, g.create<TanhOp>({gate(gates, 2)})));
  Value output = open(3);
  return {times(output, g.create<TanhOp>({cell})), cell};
}

Value paddle::expandRnn(GraphBuilder &g, Operation *rnn) {
  auto op = cast<RnnOp>(rnn);
  auto orient = [&](Value x) {
    return !op.getReverse()
               ? x
               : g.create<SliceOp>(
                     {x, g.integers({-1}), g.integers({INT64_MIN})},
                     {{"axes", SmallVector<int64_t>{0}},
                      {"steps", SmallVector<int64_t>{-1}}});
  };
  Value fromInputs = orient(g.create<LinearOp>(
      {op.getX(), g.transpose(op.getWeightIh(), {1, 0}), op.getBiasIh()}));
  Value weight = g.transpose(op.getWeightHh(), {1, 0});
  Value time = g.size(op.getX(), 0), zero = g.integers({0});
  Value lengths =
      op.getLengths()
          ? g.alignAt(g.cast(op.getLengths(), g.getBuilder().getI64Type()), 0,
                      2)
          : Value();
  // The batch size is the input's, so that it provably stays in the loop.
  Value start = g.create<ReshapeOp>(
      {op.getState(),
       g.create<ConcatOp>({g.size(op.getState(), 0), g.size(op.getX(), 1),
                           g.size(op.getWeightHh(), 1)})},
      {{"allow_zero", true}});
  SmallVector<Value> inits = {zero, g.slice(start, 0, 0, 0)};
  for (int64_t i = 0; i < (op.getMode() == "LSTM" ? 2 : 1); ++i)
    inits.push_back(
        g.create<SqueezeOp>({g.slice(start, 0, i, i + 1)}, {firstAxis()}));

  SmallVector<Value> results = buildWhile(
      g, g.create<LessThanOp>({zero, time}), inits, [&](ValueRange values) {
        Value turn = values[0],
              next = g.create<ScaleOp>({turn}, {{"bias", 1.0}});
        ValueRange before = values.drop_front(2);
        SmallVector<Value> states =
            step(g, op,
                 g.create<SqueezeOp>({sliceBy(g, fromInputs, turn, next)},
                                     {firstAxis()}),
                 before, weight);
        Value output = states[0];
        if (lengths) {
          Value position =
              op.getReverse() ? g.create<SubtractOp>({time, next}) : turn;
          Value isInside = g.create<LessThanOp>({position, lengths});
          output = g.create<WhereOp>({isInside, output, g.scalar(0, output)});
          for (auto [state, old] : llvm::zip_equal(states, before))
            state = g.create<WhereOp>({isInside, state, old});
        }
        states.insert(states.begin(), {g.create<LessThanOp>({next, time}), next,
                                       appendSlice(g, values[1], output)});
        return states;
      });
  SmallVector<Value> parts = {orient(results[1])};
  for (Value state : ArrayRef(results).drop_front(2))
    parts.push_back(g.create<UnsqueezeOp>({state}, {firstAxis()}));
  // The loop hides how many turns it takes.
  Value count = g.create<AddOp>({time, g.size(start, 0)});
  return g.create<ReshapeOp>(
      {g.create<ConcatOp>(parts),
       g.create<ConcatOp>({count, g.size(start, 1), g.size(start, 2)})},
      {{"allow_zero", true}});
}
