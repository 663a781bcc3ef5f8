// Adapters for ONNX's RNN, GRU and LSTM. What paddle.rnn cannot say is a loop.

#include "Definitions.h"
#include "Quantized.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

using Activation = std::function<Expr(const Expr &)>;

/// The node's activations, each with the next of its alphas and betas if it
/// takes any.
static SmallVector<Activation> getActivations(Node &n, ArrayAttr names) {
  auto readList = [&](StringRef name) {
    auto list = dyn_cast_if_present<ArrayAttr>(onnx::getNodeAttr(n.op, name));
    return [values = list ? getFloats(list) : SmallVector<float>(),
            next = size_t{0}](double otherwise) mutable {
      return next < values.size() ? values[next++] : otherwise;
    };
  };
  auto alpha = readList("activation_alpha"), beta = readList("activation_beta");
  SmallVector<Activation> activations;
  auto add = [&]<typename OpType>(OpType,
                                  const SmallVector<Setting> &settings = {}) {
    activations.push_back(
        [=](const Expr &x) { return x.apply<OpType>({}, settings); });
  };
  for (StringRef listed : names.getAsValueRange<StringAttr>()) {
    std::string name = listed.lower();
    if (name == "relu")
      add(ReluOp());
    else if (name == "tanh")
      add(TanhOp());
    else if (name == "sigmoid")
      add(SigmoidOp());
    else if (name == "softsign")
      add(SoftsignOp());
    else if (name == "softplus")
      add(SoftplusOp());
    else if (name == "elu")
      add(EluOp(), {{"alpha", alpha(1)}});
    else if (name == "leakyrelu")
      add(LeakyReluOp(), {{"negative_slope", alpha(0.01)}});
    else if (name == "thresholdedrelu")
      add(ThresholdedReluOp(), {{"threshold", alpha(1)}});
    else if (name == "hardsigmoid")
      add(HardSigmoidOp(), {{"slope", alpha(0.2)}, {"offset", beta(0.5)}});
    else if (name == "affine")
      add(ScaleOp(), {{"scale", alpha(1)}, {"bias", beta(0)}});
    else if (name == "scaledtanh")
      activations.push_back([a = alpha(1), b = beta(1)](const Expr &x) {
        return (x * b).apply<TanhOp>() * a;
      });
    else
      n.fail("its activation '" + listed + "' is unknown");
  }
  return activations;
}

namespace {
/// One direction of a node, on [time, batch, features].
struct Direction {
  Expr part(const Expr &gates, int64_t gate, int64_t axis = -1) const {
    return gates.slice(axis, width * toExpr(gate), width * toExpr(gate + 1));
  }
  Expr project(const Expr &values, bool isState) const;
  Exprs step(const Expr &fromInput, const Exprs &states) const;
  /// Both return the outputs and then the last states.
  Exprs runLoop(Exprs states) const;
  Exprs runOp(const Exprs &states) const;

  Node &n;
  StringRef kind;
  bool isReversed;
  Expr x, width, inputWeights, stateWeights, inputBias, stateBias, peepholes;
  ArrayRef<Activation> activations;
  /// Of integer weights: the scale and zero point of each of the two.
  Exprs quantization = {};
};
} // namespace

static Expr timesTransposed(const Expr &x, const Expr &weights) {
  return x.apply<MatmulOp>({weights}, {{"transpose_y", true}});
}

Expr Direction::project(const Expr &values, bool isState) const {
  const Expr &weights = isState ? stateWeights : inputWeights;
  size_t first = isState ? 2 : 0;
  return (quantization.empty()
              ? timesTransposed(values, weights)
              : multiplyDynamically(n, values, weights.transpose({1, 0}),
                                    quantization[first],
                                    quantization[first + 1])) +
         (isState ? stateBias : inputBias);
}

Exprs Direction::step(const Expr &fromInput, const Exprs &states) const {
  auto activate = [&](size_t which, const Expr &gate) {
    double limit = n.getFloat("clip");
    return activations[which](n.has("clip") ? clamp(gate, -limit, limit)
                                            : gate);
  };
  Expr hidden = states[0], fromState = project(hidden, /*isState=*/true),
       gates = fromInput + fromState;
  if (kind == "RNN")
    return {activate(0, gates)};
  if (kind == "GRU") {
    Expr update = activate(0, part(gates, 0)),
         reset = activate(0, part(gates, 1));
    Expr recalled =
        n.getInt("linear_before_reset")
            ? reset * part(fromState, 2)
            : timesTransposed(reset * hidden, part(stateWeights, 2, 0)) +
                  part(stateBias, 2);
    return {(1 - update) * activate(1, part(fromInput, 2) + recalled) +
            update * hidden};
  }
  // The gates are input, output, forget and cell.
  auto open = [&](int64_t gate, const Expr &cell) {
    return activate(0, peepholes
                           ? part(gates, gate) + part(peepholes, gate) * cell
                           : part(gates, gate));
  };
  Expr input = open(0, states[1]);
  Expr cell =
      (n.getInt("input_forget") ? 1 - input : open(2, states[1])) * states[1] +
      input * activate(1, part(gates, 3));
  return {open(1, cell) * activations[2](cell), cell};
}

Exprs Direction::runLoop(Exprs states) const {
  Expr time = x.size(0), fromInputs = project(x, /*isState=*/false);
  Exprs sizes = {time, x.size(1), width};
  states.insert(states.begin(), n.full(0, x.type(), {0, x.size(1), width}));
  Exprs last =
      repeat(n, time, states, [&](const Expr &iteration, const Exprs &values) {
        Expr position = isReversed ? time - 1 - iteration : iteration;
        Exprs before(ArrayRef(values).drop_front()),
            after = step(fromInputs.gather(position), before);
        Expr output = after[0];
        if (n.has(4)) {
          Expr isInside = position < n[4].toI64().unsqueeze({1});
          output = where(isInside, output, 0);
          for (auto [state, old] : llvm::zip_equal(after, before))
            state = where(isInside, state, old);
        }
        after.insert(after.begin(), {n.b, appendSlice(n.b, values[0], output)});
        return after;
      });
  last[0] = (isReversed ? buildFlip(last[0], {0}) : last[0]).reshape(sizes);
  return last;
}

Exprs Direction::runOp(const Exprs &states) const {
  Ints order = kind == "LSTM" ? Ints{0, 2, 3, 1} : Ints{1, 0, 2};
  auto reorder = [&](const Expr &gates) {
    if (kind == "RNN")
      return gates;
    return concat(
        llvm::map_to_vector(order,
                            [&](int64_t gate) { return part(gates, gate, 0); }),
        0);
  };
  SmallVector<Value> operands = {reorder(inputWeights), reorder(stateWeights),
                                 reorder(inputBias), reorder(stateBias),
                                 stack(states, 0)};
  if (n.has(4))
    operands.push_back(n[4]);
  Expr time = x.size(0),
       all = x.apply<RnnOp>(operands,
                            {{"mode", kind == "RNN" ? "RNN_TANH" : kind},
                             {"reverse", isReversed}});
  Exprs results = {all.slice(0, 0, time)};
  for (int64_t i = -std::ssize(states); i < 0; ++i)
    results.push_back(all.at(0, i));
  return results;
}

static Exprs convertRecurrent(Node &n, ArrayRef<StringRef> usual,
                              int64_t gates) {
  bool isQuantized = isa<onnx::NodeOp>(n.op);
  StringRef kind = isQuantized ? "LSTM" : onnx::getOpType(n.op);
  size_t direction =
      n.choose("direction", {"forward", "reverse", "bidirectional"});
  int64_t count = direction == 2 ? 2 : 1;
  SmallVector<StringRef> defaults(usual);
  if (count == 2)
    llvm::append_range(defaults, usual);
  ArrayAttr standard = n.b.getBuilder().getStrArrayAttr(defaults),
            names = dyn_cast_if_present<ArrayAttr>(
                onnx::getNodeAttr(n.op, "activations"));
  if (names && !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return {n.fail("its activations must be names")};
  SmallVector<Activation> activations =
      getActivations(n, names ? names : standard);
  if (activations.size() < defaults.size())
    n.fail("it has too few activations");
  if (!n.requireRank(0, {3}) || !n.requireRank(1, {3}) ||
      !n.requireRank(2, {3}))
    return {};
  bool isBatchFirst = n.getInt("layout") != 0;
  auto read = [&](unsigned input) {
    return isBatchFirst ? n.wide(input).transpose({1, 0, 2}) : n.wide(input);
  };
  // Quantized weights have their gates last.
  auto weights = [&](unsigned input, int64_t direction) {
    Expr matrix = n.wide(input).at(0, direction);
    return isQuantized ? matrix.transpose({1, 0}) : matrix;
  };
  Expr x = read(0), width = n[2].size(isQuantized ? 1 : 2),
       all = width * toExpr(gates);
  if (int64_t hidden = n.getStatic(width, "hidden size");
      hidden != n.getInt("hidden_size", hidden) ||
      n.getStatic(n[2].size(0), "weights") != count ||
      n.getStatic(n[2].size(isQuantized ? 2 : 1), "weights") != hidden * gates)
    return {n.fail("its weights do not fit its hidden_size and direction")};
  bool isUsual = !isQuantized && (!names || names == standard) &&
                 !n.has("clip") && !n.has(7) && !n.getInt("input_forget") &&
                 (kind != "GRU" || n.getInt("linear_before_reset"));

  SmallVector<Exprs> columns(kind == "LSTM" ? 3 : 2);
  for (int64_t i = 0; i < count; ++i) {
    Expr bias = n.has(3) ? n.wide(3).at(0, i) : n.full(0, x.type(), {all * 2});
    Direction one{n,
                  kind,
                  direction == 1 || i == 1,
                  x,
                  width,
                  weights(1, i),
                  weights(2, i),
                  bias.slice(0, 0, all),
                  bias.slice(0, all, all * 2),
                  n.has(7) ? n.wide(7).at(0, i) : Expr(),
                  ArrayRef(activations).slice(i * usual.size(), usual.size())};
    for (unsigned input = 8; isQuantized && input < 12; ++input)
      one.quantization.push_back(n[input].at(0, i));
    Exprs states;
    for (unsigned input = 5; input < 4 + columns.size(); ++input)
      states.push_back(n.has(input)
                           ? read(input).at(0, i).reshape({x.size(1), width})
                           : n.full(0, x.type(), {x.size(1), width}));
    for (auto [column, result] : llvm::zip_equal(
             columns, isUsual ? one.runOp(states) : one.runLoop(states)))
      column.push_back(result);
  }
  Exprs results = {stack(columns[0], 1)};
  if (isBatchFirst)
    results[0] = results[0].moveAxis(2, 0);
  for (const Exprs &column : ArrayRef(columns).drop_front()) {
    Expr state = stack(column, 0);
    // onnxruntime gives zeros for the state of an empty sequence.
    if (n.has(4))
      state = where(0 < n[4].unsqueeze({1}), state, 0);
    results.push_back(isBatchFirst ? state.moveAxis(0, 1) : state);
  }
  for (Expr &result : results)
    result = n.narrow(result);
  return results;
}

Exprs from_onnx::buildQuantizedLstm(Node &n) {
  return convertRecurrent(n, {"Sigmoid", "Tanh", "Tanh"}, 4);
}

void from_onnx::addRecurrentAdapters(Adapters &adapters) {
  adapters.addExpansion("GRU", [](Node &n) {
    return convertRecurrent(n, {"Sigmoid", "Tanh"}, 3);
  });
  adapters.addExpansion("LSTM", [](Node &n) {
    return convertRecurrent(n, {"Sigmoid", "Tanh", "Tanh"}, 4);
  });
  adapters.addExpansion(
      "RNN", [](Node &n) { return convertRecurrent(n, {"Tanh"}, 1); });
}
