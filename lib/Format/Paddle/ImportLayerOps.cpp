// Norms, embeddings, recurrent layers and decoders.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Recurrent.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

Expr paddle::withChannelsFirst(OpReader &op, const Expr &x,
                               StringRef formatAttr,
                               function_ref<Expr(const Expr &)> build) {
  std::string format = op.getString(formatAttr, "NCHW");
  if (llvm::is_contained({"NHWC", "NDHWC", "NWC", "NLC"}, format))
    return build(x.moveAxis(-1, 1)).moveAxis(1, -1);
  if (!llvm::is_contained({"NCHW", "NCDHW", "NCW", "NCL", "NC", "AnyLayout"},
                          format))
    op.refuse(formatAttr + " '" + format + "'");
  return build(x);
}

/// A value for each channel.
static Expr readWeight(OpReader &op, StringRef slot, const Expr &x,
                       double absent) {
  return op.has(slot) ? op.input(slot) : x.like(absent).expand(x.size(1));
}

/// Weights are f32 beside an input of 16 bits.
template <typename OpType>
static Expr normalize(const Expr &x, ArrayRef<Expr> weights,
                      ArrayRef<Setting> settings) {
  const Expr &like = weights.back();
  return x.like(like.like(x).apply<OpType>(
      llvm::map_to_vector(
          weights,
          [&](const Expr &weight) -> Value { return like.like(weight); }),
      settings));
}

static void importLayerNorm(OpReader &op) {
  Expr x = op.input("X");
  int64_t axis = x.axis(op.getInt("begin_norm_axis", 1));
  // The file holds the weights flattened.
  auto weight = [&](StringRef slot, double absent) {
    if (!op.has(slot))
      return x.like(absent);
    return axis == x.rank() - 1 ? op.input(slot)
                                : op.input(slot).reshape(x.sizes(axis));
  };
  op.output("Y",
            normalize<LayerNormOp>(x, {weight("Scale", 1), weight("Bias", 0)},
                                   {{"epsilon", op.getReal("epsilon", 1e-5)},
                                    {"begin_norm_axis", axis}}));
}

static void importRmsNorm(OpReader &op) {
  Expr x = op.input("x");
  int64_t axis =
      -std::max<int64_t>(std::ssize(op.getInts("normalized_shape")), 1);
  op.output("y", normalize<RmsNormOp>(
                     x, op.has("scale") ? op.input("scale") : x.like(1),
                     {{"epsilon", op.getReal("epsilon", 1e-5)},
                      {"begin_norm_axis", axis}}));
}

static void importBatchNorm(OpReader &op) {
  op.ignore({"momentum", "MomentumTensor"});
  bool isTest = op.getBool("is_test", false),
       trainable = op.getBool("trainable_statistics", false);
  if (!op.getBool("use_global_stats", false) && (!isTest || trainable))
    op.refuse("batch statistics (save the model in eval mode)");
  op.output("Y",
            withChannelsFirst(op, op.input("X"), "data_layout", [&](auto &x) {
              return normalize<BatchNormOp>(
                  x,
                  {op.input("Mean"), op.input("Variance"),
                   readWeight(op, "Scale", x, 1), readWeight(op, "Bias", x, 0)},
                  {{"epsilon", op.getReal("epsilon", 1e-5)}});
            }));
}

template <typename OpType>
static void importSampleNorm(OpReader &op) {
  SmallVector<Setting> settings = {{"epsilon", op.getReal("epsilon", 1e-5)}};
  if (std::is_same_v<OpType, GroupNormOp>)
    settings.push_back({"groups", op.getInt("groups", -1)});
  op.output(
      "Y", withChannelsFirst(op, op.input("X"), "data_layout", [&](auto &x) {
        return normalize<OpType>(
            x, {readWeight(op, "Scale", x, 1), readWeight(op, "Bias", x, 0)},
            settings);
      }));
}

static Expr buildLrn(OpReader &op, const Expr &x) {
  int64_t width = op.getInt("n", 5);
  if (width < 1 || x.rank() != 4)
    return op.reject("needs an input of rank 4 and a positive n");
  // This alpha multiplies the window's sum, not its mean.
  double alpha = op.getReal("alpha", 1e-4) * static_cast<double>(width);
  return x.expandOp("paddle.lrn", {},
                    {{"before", (width - 1) / 2},
                     {"after", width / 2},
                     {"alpha", alpha},
                     {"beta", op.getReal("beta", 0.75)},
                     {"k", op.getReal("k", 2)}});
}

static void importSoftmax(OpReader &op) {
  op.ignore({"data_format"});
  Expr x = op.input("X");
  int64_t axis = op.getInt("axis", -1);
  op.output("Out", x.rank() == 0 ? x.like(1)
                                 : x.apply<SoftmaxOp>({}, {{"axis", axis}}));
}

static void importEmbedding(OpReader &op, const Expr &ids) {
  op.ignore({"is_sparse", "is_distributed", "remote_prefetch", "table_names",
             "epmap", "height_sections", "trainer_id", "slot", "entry",
             "entry_config", "table_class", "grad_inplace"});
  Expr rows = op.input("W").gather(ids);
  if (int64_t padding = op.getInt("padding_idx", -1); padding != -1)
    rows = where(equal(ids, whole(padding)).unsqueeze(-1), 0, rows);
  op.output("Out", rows);
}

static void importRnn(OpReader &op) {
  op.ignore({"dropout_prob", "input_size", "hidden_size", "seed"});
  if (!op.getBool("is_test", false) && op.getReal("dropout_prob", 0) != 0)
    op.refuse("dropout in training (save the model in eval mode)");
  std::string mode = op.getString("mode", "RNN_TANH");
  bool isBidirectional = op.getBool("is_bidirec", false);
  Exprs listed = op.inputs("WeightList"), states = op.inputs("PreState");
  size_t cells = listed.size() / 4;
  if (cells == 0 || listed.size() % 4 != 0 ||
      static_cast<int64_t>(cells) / (1 + isBidirectional) !=
          op.getInt("num_layers", 1) ||
      states.size() != (mode == "LSTM" ? 2 : 1))
    return (void)op.reject("has weights or states that do not fit its layers");
  // The file lists all weights, and then all biases.
  SmallVector<Value> weights;
  for (size_t cell = 0; cell < cells; ++cell)
    for (size_t first : {2 * cell, 2 * (cells + cell)})
      weights.append({listed[first], listed[first + 1]});
  RecurrentNetwork network = {mode,
                              op.input("Input"),
                              weights,
                              isBidirectional,
                              states.front(),
                              mode == "LSTM" ? Value(states.back()) : Value(),
                              op.optional("SequenceLength")};
  if (op.hasFailed())
    return;
  RecurrentResults results = buildRecurrent(op, network);
  op.output("Out", results.output);
  Exprs last = {op.wrap(results.hidden), op.wrap(results.cell)};
  if (op.wants("State"))
    op.outputs("State", ArrayRef(last).take_front(states.size()));
}

/// Tags n - 1 and n - 2 start and end a sequence. A path is as long as the
/// longest sequence, and 0 past its own end.
static void importViterbi(OpReader &op) {
  Expr emissions = op.input("Input"), moves = op.input("Transition"),
       lengths = op.input("Length").toI64();
  bool hasEnds = op.getBool("include_bos_eos_tag", true);
  Expr steps = lengths.apply<MaxOp>(), one = op.literal(1).toI64();
  auto finish = [&](const Expr &scores, const Expr &step) {
    return hasEnds ? where(equal(lengths, step + 1).unsqueeze(1),
                           scores + moves.at(0, -2), scores)
                   : scores;
  };
  Expr first = emissions.at(1, 0);
  first = finish(hasEnds ? first + moves.at(0, -1) : first, 0);
  Expr noOrigins = one.expand({1, first.size(0), first.size(1)});
  SmallVector<Value> forward = buildWhile(
      op, one < steps, {one, first, noOrigins}, [&](ValueRange values) {
        Expr step = op.wrap(values[0]), scores = op.wrap(values[1]);
        Expr options = scores.unsqueeze(2) + moves;
        Expr next = options.reduce<MaxOp>(1) + emissions.gather(step, 1);
        Expr origins = options.apply<ArgMaxOp>({}, {{"axis", int64_t{1}}});
        return SmallVector<Value>{
            step + 1 < steps, step + 1,
            finish(where((step < lengths).unsqueeze(1), next, scores), step),
            concat({op.wrap(values[2]), origins.unsqueeze(0)}, 0)};
      });
  if (op.hasFailed())
    return;
  Expr scores = op.wrap(forward[1]), origins = op.wrap(forward[2]);
  Expr last = scores.apply<ArgMaxOp>({}, {{"keepdim", true}}),
       length = lengths.unsqueeze(1);
  SmallVector<Value> backward = buildWhile(
      op, 0 < steps, {steps - 1, last, last.slice(1, 0, 0)},
      [&](ValueRange values) {
        Expr step = op.wrap(values[0]), tag = op.wrap(values[1]);
        Expr isInside = step < length;
        return SmallVector<Value>{
            0 < step, step - 1,
            where(isInside, origins.gather(step).takeAlong(tag, 1), tag),
            concat({where(isInside, tag, 0), op.wrap(values[2])}, 1)};
      });
  op.output("Path", op.hasFailed() ? Value() : backward[2]);
  op.sideOutput("Scores", [&] { return scores.reduce<MaxOp>(1); });
}

/// Follows the beams of a search from the last step back to the first. Both
/// inputs are [steps, batch, beams].
static void importGatherTree(OpReader &op) {
  Expr ids = op.input("Ids"), parents = op.input("Parents").toI64();
  Expr steps = ids.size(0).toI64();
  SmallVector<Value> results = buildWhile(
      op, 0 < steps,
      {steps - 1, op.iota(ids.size(2)).expand(ids.sizes(1)), ids},
      [&](ValueRange values) {
        Expr step = op.wrap(values[0]), beam = op.wrap(values[1]);
        Expr isNow = equal(op.iota(ids.size(0)), step).unsqueeze({1, 2});
        return SmallVector<Value>{
            0 < step, step - 1, parents.gather(step).takeAlong(beam, 1),
            where(isNow, ids.gather(step).takeAlong(beam, 1),
                  op.wrap(values[2]))};
      });
  op.output("Out", op.hasFailed() ? Value() : results[2]);
}

void paddle::addLayerImporters(OpImporters &importers) {
  importers["gather_tree"] = importGatherTree;
  importers["batch_norm"] = importers["sync_batch_norm"] = importBatchNorm;
  importers["group_norm"] = importSampleNorm<GroupNormOp>;
  importers["instance_norm"] = importSampleNorm<InstanceNormOp>;
  importers["layer_norm"] = importLayerNorm;
  importers["rms_norm"] = importRmsNorm;
  importers["rnn"] = importRnn;
  importers["softmax"] = importSoftmax;
  importers["viterbi_decode"] = importViterbi;
  importers["affine_channel"] = [](OpReader &op) {
    // Unlike other ops, this one takes any other layout for channels last.
    Expr x = op.input("X");
    int64_t axis =
        op.getString("data_layout", "AnyLayout") == "NCHW" ? 1 : x.rank() - 1;
    op.output("Out", x * op.input("Scale").alignAt(axis, x.rank()) +
                         op.input("Bias").alignAt(axis, x.rank()));
  };
  importers["log_softmax"] = [](OpReader &op) {
    Expr x = op.input("X");
    int64_t axis = op.getInt("axis", -1);
    op.output("Out", x.rank() == 0 ? x.like(0) : buildLogSoftmax(x, axis));
  };
  importers["lookup_table"] = [](OpReader &op) {
    importEmbedding(op, op.input("Ids").squeeze(-1));
  };
  importers["lookup_table_v2"] = [](OpReader &op) {
    importEmbedding(op, op.input("Ids"));
  };
  importers["lrn"] = [](OpReader &op) {
    op.output("Out",
              withChannelsFirst(op, op.input("X"), "data_format",
                                [&](auto &x) { return buildLrn(op, x); }));
  };
  importers["maxout"] = [](OpReader &op) {
    Expr x = op.input("X"), groups = whole(op.getInt("groups", 1));
    int64_t axis = x.axis(op.getInt("axis", 1));
    op.output("Out",
              x.unflatten(axis, {floorDivide(x.size(axis), groups), groups})
                  .reduce<MaxOp>(axis + 1));
  };
  importers["sequence_mask"] = [](OpReader &op) {
    Expr x = op.input("X"), width = op.number({"MaxLenTensor"}, "maxlen", -1);
    SmallVector<Value> given;
    if (width.getLiteral().value_or(0) >= 0)
      given.push_back(Expr::list(op, width));
    op.output("Y", x.expandOp("paddle.sequence_mask", given)
                       .cast(op.getDtype("out_dtype", op.getI64())));
  };
}
