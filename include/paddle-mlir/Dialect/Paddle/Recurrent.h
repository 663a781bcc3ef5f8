// Builds recurrent networks from `paddle.rnn`.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_RECURRENT_H
#define PADDLE_MLIR_DIALECT_PADDLE_RECURRENT_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

struct RecurrentNetwork {
  /// LSTM, GRU, RNN_TANH or RNN_RELU.
  StringRef mode;
  /// [time, batch, features]
  Value x;
  /// For each layer and in it each direction: weight_ih, weight_hh, bias_ih and
  /// bias_hh. A null bias is zero.
  ArrayRef<Value> weights;
  bool bidirectional = false;
  /// [layers * directions, batch, hidden], or null for zeros.
  Value hidden = {}, cell = {};
  /// [batch], or null if every sequence is whole.
  Value lengths = {};
};

struct RecurrentResults {
  /// [time, batch, directions * hidden]
  Value output;
  /// The last states. Only an LSTM has `cell`.
  Value hidden, cell;
};

RecurrentResults buildRecurrent(GraphBuilder &g,
                                const RecurrentNetwork &network);

/// The loop that a `paddle.rnn` stands for.
Value expandRnn(GraphBuilder &g, Operation *rnn);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_RECURRENT_H
