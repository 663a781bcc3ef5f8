// Adapters for ONNX's branches and loops.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

Region *from_onnx::getGraph(Operation *op, StringRef name) {
  auto node = dyn_cast<onnx::NodeOp>(op);
  if (node && node.getGraphNames())
    for (auto [listed, region] :
         llvm::zip(node.getGraphNamesAttr().getAsValueRange<StringAttr>(),
                   node.getGraphs()))
      if (listed == name)
        return &region;
  return nullptr;
}

static Exprs wrapAll(Node &n, ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return Expr(n.b, value); });
}

Exprs from_onnx::repeat(Node &n, const Expr &count, ArrayRef<Expr> values,
                        function_ref<Exprs(const Expr &, const Exprs &)> step) {
  if (count.getLiteral() == 0.0)
    return Exprs(values);
  Expr first = n.full(0, n.b.getBuilder().getI64Type());
  SmallVector<Value> inits = {first};
  llvm::append_range(inits, values);
  SmallVector<Value> results =
      buildWhile(n.b, first < count, inits, [&](ValueRange carried) {
        Expr iteration(n.b, carried.front()), next = iteration + 1;
        SmallVector<Value> yielded = {next < count, next};
        llvm::append_range(yielded,
                           step(iteration, wrapAll(n, carried.drop_front())));
        return yielded;
      });
  return wrapAll(n, ValueRange(results).drop_front());
}

static Exprs convertIf(Node &n) {
  Region *then = getGraph(n.op, "then_branch"),
         *otherwise = getGraph(n.op, "else_branch");
  if (!then || !otherwise)
    return {n.fail("it lacks a branch")};
  SmallVector<Value> results = buildIf(
      n.b, n[0], [&] { return n.inlineGraph(*then, {}); },
      [&] { return n.inlineGraph(*otherwise, {}); });
  // The branch that is taken may convert on its own.
  if (n.b.hasFailed())
    wantConstant(n[0]);
  return wrapAll(n, results);
}

/// An empty list for each of the body's last `count` outputs. Their types come
/// from a trial of the body on `getInputs()`, which is then dropped.
static Exprs makeLists(Node &n, Region &body, size_t count,
                       function_ref<SmallVector<Value>()> getInputs) {
  if (count == 0)
    return {};
  Region trial;
  SmallVector<Type> types;
  n.b.fill(trial.emplaceBlock(), [&] {
    SmallVector<Value> outputs = n.inlineGraph(body, getInputs());
    if (!n.b.hasFailed())
      llvm::append_range(types,
                         ValueRange(outputs).take_back(count).getTypes());
    return outputs;
  });
  n.b.getShapes().forget(trial);
  trial.dropAllReferences();
  Exprs lists(count, Expr(n.b, Value()));
  for (auto [list, type] : llvm::zip(lists, types))
    list = {n.b, buildEmptyList(n.b, cast<RankedTensorType>(type))};
  return lists;
}

static Exprs convertLoop(Node &n) {
  Region *body = getGraph(n.op, "body");
  Exprs inputs = n.getInputs();
  size_t carried = std::max<size_t>(inputs.size(), 2) - 2,
         results = n.op->getNumResults();
  if (!body || results < carried ||
      body->front().getTerminator()->getNumOperands() != results + 1)
    return {n.fail("its body does not fit its inputs and outputs")};

  // A list that grows is slower than a scan output.
  n.isExpansion = results > carried;

  // The body may count on a vector of one element, if it declares that.
  auto asDeclared = [&](const Expr &x, unsigned position) -> Value {
    auto type =
        position < body->getNumArguments()
            ? dyn_cast<RankedTensorType>(body->getArgument(position).getType())
            : nullptr;
    return type && type.getRank() == 1 ? x.unsqueeze({0}) : x;
  };
  Expr yes = n.full(1, n.b.getBuilder().getI1Type());
  auto getInputs = [&](ValueRange values) {
    SmallVector<Value> all = {asDeclared({n.b, values[0]}, 0),
                              asDeclared(yes, 1)};
    llvm::append_range(all, values.slice(1, carried));
    return all;
  };
  // As in onnxruntime, the body's condition counts even if the node has none.
  auto goesOn = [&](const Expr &iteration, Value condition) {
    Expr holds(n.b, n.b.reshape(condition, {}));
    return n.has(0) ? holds & (iteration < n.scalar(0)) : holds;
  };
  Expr first = n.full(0, n.b.getBuilder().getI64Type());
  SmallVector<Value> inits = {first};
  llvm::append_range(inits, ArrayRef(inputs).take_back(carried));
  llvm::append_range(inits, makeLists(n, *body, results - carried,
                                      [&] { return getInputs(inits); }));
  SmallVector<Value> last = buildWhile(
      n.b, goesOn(first, n.has(1) ? n[1] : yes), inits, [&](ValueRange values) {
        SmallVector<Value> next = n.inlineGraph(*body, getInputs(values));
        for (size_t i = 1 + carried; i < next.size(); ++i)
          next[i] = appendSlice(n.b, values[i], next[i]);
        Expr iteration = Expr(n.b, values[0]) + 1;
        Value condition = goesOn(iteration, next[0]);
        next[0] = iteration;
        next.insert(next.begin(), condition);
        return next;
      });
  return wrapAll(n, ValueRange(last).drop_front());
}

/// `inputs` are the states and then the scanned tensors.
static Exprs scan(Node &n, Region &body, ArrayRef<Expr> inputs, size_t states) {
  size_t scanned = inputs.size() - states,
         gathered = n.op->getNumResults() - states;
  auto getList = [&](StringRef name, size_t count) {
    Ints list = n.getInts(name, Ints(count));
    if (list.size() != count)
      n.fail("its " + name + " must have " + Twine(count) + " entries");
    list.resize(count);
    return list;
  };
  Exprs sources;
  for (auto [x, axis, isBackward] : llvm::zip_equal(
           inputs.drop_front(states), getList("scan_input_axes", scanned),
           getList(n.opset < 9 ? "directions" : "scan_input_directions",
                   scanned)))
    sources.push_back(
        (isBackward ? buildFlip(x, {axis}) : x).moveAxis(axis, 0));
  auto getInputs = [&](const Expr &iteration, ArrayRef<Expr> values) {
    SmallVector<Value> all(values.take_front(states));
    for (const Expr &source : sources)
      all.push_back(source.slice(0, iteration, iteration + 1).squeeze({0}));
    return all;
  };
  Exprs inits(inputs.take_front(states));
  inits.append(makeLists(n, body, gathered, [&] {
    SmallVector<Value> all(inputs.take_front(states));
    for (const Expr &source : sources)
      all.push_back(n.full(0, source.type(), source.sizes(1)));
    return all;
  }));
  Exprs results =
      repeat(n, sources.front().size(0), inits,
             [&](const Expr &iteration, const Exprs &values) {
               Exprs next = wrapAll(
                   n, n.inlineGraph(body, getInputs(iteration, values)));
               for (size_t i = states; i < next.size(); ++i)
                 next[i] = {n.b, appendSlice(n.b, values[i], next[i])};
               return next;
             });
  for (auto [x, axis, isBackward] :
       llvm::zip(MutableArrayRef(results).drop_front(states),
                 getList("scan_output_axes", gathered),
                 getList("scan_output_directions", gathered)))
    x = (isBackward ? buildFlip(x, {0}) : x).moveAxis(0, axis);
  return results;
}

static Exprs convertScan(Node &n) {
  Region *body = getGraph(n.op, "body");
  Exprs inputs = n.getInputs();
  bool isBatched = n.opset < 9;
  if (isBatched && n.has(0))
    return {n.fail("sequence_lens is not supported")};
  if (isBatched && !inputs.empty())
    inputs.erase(inputs.begin());
  int64_t scanned = n.getInt("num_scan_inputs"),
          states = std::ssize(inputs) - scanned;
  if (!body || scanned < 1 || states < 0 || n.op->getNumResults() < states ||
      body->front().getTerminator()->getNumOperands() != n.op->getNumResults())
    return {n.fail("its body does not fit its inputs and outputs")};
  if (!isBatched)
    return scan(n, *body, inputs, states);

  // Opset 8 scans each entry of a leading axis on its own.
  SmallVector<Exprs> columns(n.op->getNumResults());
  int64_t batch = n.getStatic(inputs.back().size(0), "batch size");
  if (batch < 1 || batch > 64)
    return {n.fail("in opset 8 it needs a batch of 1 to 64")};
  for (int64_t i = 0; i < batch; ++i) {
    Exprs entry = llvm::map_to_vector<4>(
        inputs, [&](const Expr &x) { return x.at(0, i); });
    for (auto [column, x] : llvm::zip(columns, scan(n, *body, entry, states)))
      column.push_back(x);
  }
  return llvm::map_to_vector<4>(
      columns, [](const Exprs &column) { return stack(column, 0); });
}

void from_onnx::addControlAdapters(Adapters &adapters) {
  adapters.add("If", convertIf);
  adapters.add("Loop", convertLoop);
  adapters.addExpansion("Scan", convertScan);
}
