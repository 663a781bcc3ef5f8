// Attention as one kernel. It goes through the keys in blocks, and keeps for
// each query the largest score so far, the sum of the weights and the weighted
// sum of the values. A block with a larger score scales the two sums down. So
// no more than a block of scores is ever stored.
//
// With many queries, a lane is a query. Keys and values are then the left side
// of the register tile, which reads any strides, so a cache is used where it
// lies. And the softmax needs no sum across lanes. With few queries, as in
// decoding, the lanes run along the features.

#include "Tile.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t blockKeys = 64;
/// Of few queries, this many take turns, each on this many keys.
constexpr int64_t mostTogether = 32, turnKeys = 16;
/// A score below this has a weight of exactly 0 beside any ordinary one.
constexpr double hiddenScore = -1e30;

namespace {
class AttentionKernel {
public:
  AttentionKernel(EntryFunction &entry, AttentionOp op,
                  const TensorRef &output);
  /// Each launches, and does nothing unless `isOn` is 1.
  void emitForManyQueries(Dim isOn);
  void emitForFewQueries(Dim isOn);

private:
  /// The positions in `tensors`. The values are what is `Held`.
  enum Which : uint8_t { Query, Key, Held, Output, FirstMask };

  Addresses locate(const Indices &batch);
  Dim getStride(unsigned tensor, int64_t axis) const {
    return tensors[tensor].layout.strides.end()[axis];
  }
  Formula mask(Formula score);
  Formula weigh(const Formula &score, const Formula &largest);
  Formula normalize(const Formula &sum, const Formula &total);
  void launch(Dim isOn);

  void packQueries(Address first, ArrayRef<Span> spans, Address packed);
  void packMasks(const Addresses &at, ArrayRef<Span> spans, Index first,
                 Index count);
  Value maskScore(const Addresses &at, Value score, Index first, Index key,
                  int64_t vector, int64_t vectors);
  Value isHidden(const Addresses &at, Index first, Index count,
                 ValueRange largest);
  Values addBlock(const Addresses &at, Index first, Index count, Values state);
  void writeQueries(Address first, ArrayRef<Span> spans, ValueRange totals);

  Values addKeys(const Addresses &at, ArrayRef<Value> query, Span span,
                 Values state);
  void prefetchPart(const Addresses &at, Index first, Index part, Index parts);
  Addresses locateQuery(Index query);
  void attendTogether(Index firstQuery, Index count);

  VectorKernel k;
  AttentionOp op;
  /// All with the output's leading axes. The heads are split into their groups.
  SmallVector<TensorRef> tensors;
  Addresses addresses;
  Dim queries, keys;
  int64_t depth, width;
  // On the stack, each with a lane for each query.
  Address packedQueries, scores, sums;
  /// Null for a mask that is the same for all queries.
  Addresses packedMasks;
};
} // namespace

AttentionKernel::AttentionKernel(EntryFunction &entry, AttentionOp op,
                                 const TensorRef &output)
    : k(entry, "attention"), op(op), queries(output.layout.sizes.end()[-2]),
      keys(entry.shapes.getShape(op.getValue()).end()[-2]),
      depth(op.getQuery().getType().getShape().back()),
      width(output.layout.sizes.back().getOffset()) {
  int64_t group = op.getGroupSize(), heads = output.layout.getRank() - 3;
  Dim sharedHeads =
      group == 1 ? 0 : Dim::floorDiv(output.layout.sizes[heads], group);
  auto add = [&](TensorRef tensor, Dim rows, Dim columns,
                 bool isShared = false) {
    Shape sizes(ArrayRef(output.layout.sizes).drop_back(2));
    if (group > 1 && isShared)
      sizes.back() = sharedHeads;
    sizes.append({rows, columns});
    Layout &layout = tensor.layout = tensor.layout.broadcastTo(sizes);
    if (group > 1) {
      Dim stride = layout.strides[heads];
      layout = layout.insertAxis(heads + 1, group);
      layout.sizes[heads] = sharedHeads;
      layout.strides[heads] = isShared ? stride : stride * group;
      layout.strides[heads + 1] = isShared ? 0 : stride;
    }
    addresses.push_back(k.address(tensors.emplace_back(tensor)));
  };
  add(entry.lookup(op.getQuery()), queries, depth);
  add(entry.lookup(op.getKey()), keys, depth, /*isShared=*/true);
  add(entry.lookup(op.getValue()), keys, width, /*isShared=*/true);
  add(output, queries, width);
  for (Value mask : op.getMasks())
    add(entry.lookup(mask), queries, keys);
}

Addresses AttentionKernel::locate(const Indices &batch) {
  return llvm::map_to_vector(llvm::seq(tensors.size()), [&](size_t i) {
    return k.advance(addresses[i], k.offset(tensors[i].layout, batch));
  });
}

/// Input i + 1 is an element of mask i.
Formula AttentionKernel::mask(Formula score) {
  for (unsigned i = FirstMask; i < tensors.size(); ++i) {
    Formula element = Formula::input(i - FirstMask + 1, tensors[i].elementType);
    score = element->type.isInteger(1)
                ? select(element, score, op.getMaskedScore())
                : score + element;
  }
  return score;
}

/// While all scores are -inf, they weigh nothing.
Formula AttentionKernel::weigh(const Formula &score, const Formula &largest) {
  return exp(score - select(equal(largest, -HUGE_VAL), 0, largest));
}

Formula AttentionKernel::normalize(const Formula &sum, const Formula &total) {
  // Input 2 is the number of keys. Without any, the sum is an empty one.
  Formula isZero = op.getNanToZero() ? !(0 < total) : equal(k.input(2), 0);
  return select(isZero, 0, sum * (1 / total));
}

void AttentionKernel::launch(Dim isOn) {
  k.launch(isOn *
           Dim::product(ArrayRef(tensors[Output].layout.sizes).drop_back()) *
           (keys + 1) * (2 * (depth + width)));
}

// Many queries.

void AttentionKernel::packQueries(Address first, ArrayRef<Span> spans,
                                  Address packed) {
  auto vectors = std::ssize(spans);
  k.loop(0, vectors, 1, [&](Index j) {
    Index start = min(spans[0].start + j * k.lanes, k.size(queries) - 1);
    k.forEachSpan(0, depth, [&](Span features) {
      Values columns = k.loadTransposed(
          k.advance(first, start * k.size(getStride(Query, -2))),
          getStride(Query, -2), k.size(queries) - start, features,
          getStride(Query, -1));
      for (int64_t i = 0; i < features.count.getConstant(); ++i)
        k.store(columns[i], packed,
                {((features.start + i) * vectors + j) * k.lanes, k.lanes});
    });
  });
}

void AttentionKernel::packMasks(const Addresses &at, ArrayRef<Span> spans,
                                Index first, Index count) {
  auto vectors = std::ssize(spans);
  for (auto [m, packed] : llvm::enumerate(packedMasks)) {
    if (!packed)
      continue;
    Dim step = getStride(FirstMask + m, -2);
    k.loop(0, vectors, 1, [&](Index j) {
      Index start = min(spans[0].start + j * k.lanes, k.size(queries) - 1);
      k.loop(0, count, k.lanes, [&](Index key) {
        bool isWhole = keys.isConstant() && keys.getOffset() % k.lanes == 0;
        Values columns = k.loadTransposed(
            k.advance(at[FirstMask + m], start * k.size(step)), step,
            k.size(queries) - start,
            {first + key, isWhole ? k.lanes : min(count - key, k.lanes)},
            getStride(FirstMask + m, -1));
        for (int64_t i = 0; i < k.lanes; ++i)
          k.store(columns[i], packed,
                  {((key + i) * vectors + j) * k.lanes, k.lanes});
      });
    });
  }
}

Value AttentionKernel::maskScore(const Addresses &at, Value score, Index first,
                                 Index key, int64_t vector, int64_t vectors) {
  Values inputs = {score};
  for (auto [m, packed] : llvm::enumerate(packedMasks)) {
    Index offset = (first + key) * k.size(getStride(FirstMask + m, -1));
    inputs.push_back(
        packed ? k.loadStored(packed,
                              {(key * vectors + vector) * k.lanes, k.lanes})
               : k.loadStored(k.advance(at[FirstMask + m], offset), {},
                              /*stride=*/0));
  }
  return k.apply(mask(affine(k.input(0), op.getScale(), 0)), inputs);
}

/// Whether the masks hide a whole block from queries that have seen a key.
Value AttentionKernel::isHidden(const Addresses &at, Index first, Index count,
                                ValueRange largest) {
  Formula a = k.input(0), b = k.input(1);
  int64_t vectors = std::ssize(largest);
  // 1 in each lane that may still gain from the block.
  Values open = llvm::map_to_vector(largest, [&](Value seen) {
    return k.apply(
        select(hiddenScore / 2 < a, 0, Formula::literal({.real = 1}, a->type)),
        seen);
  });
  open = k.loop(0, count, 1, open, [&](Index key, Values open) {
    for (int64_t j = 0; j < vectors; ++j)
      open[j] = k.apply(
          select(b < hiddenScore, a, 1),
          {open[j], maskScore(at, k.splat(0.0), first, key, j, vectors)});
    return open;
  });
  for (Value other : ArrayRef(open).drop_front())
    open[0] = k.apply(a + b, {open[0], other});
  return k.allLanes(k.apply(equal(a, 0), open[0]));
}

/// `state` is the largest scores, and then the totals of the weights.
Values AttentionKernel::addBlock(const Addresses &at, Index first, Index count,
                                 Values state) {
  int64_t vectors = std::ssize(state) / 2;
  Type f32 = k.b.getF32Type();
  TileSpec spec = TileSpec::getTallest(k.entry.target, f32, f32, vectors);
  while (blockKeys % spec.rows != 0)
    --spec.rows;
  auto place = [&](Index row, int64_t j) {
    return Span{(row * vectors + j) * k.lanes, k.lanes};
  };
  Formula a = k.input(0), b = k.input(1), c = k.input(2);

  // A last tile repeats its last row rather than run past it.
  k.loop(0, count, spec.rows, [&](Index key) {
    auto rows = llvm::map_to_vector(llvm::seq(spec.rows), [&](int64_t i) {
      return k.advance(at[Key], (first + min(key + i, count - 1)) *
                                    k.size(getStride(Key, -2)));
    });
    Values tile =
        emitTile(k, spec, {rows, getStride(Key, -1), packedQueries, depth},
                 getZeroSums(k, spec));
    for (int64_t i = 0; i < std::ssize(tile); ++i)
      k.store(tile[i], scores, place(key, i));
  });
  // This maximum may skip a NaN, which reaches the result through the total.
  Values before(ArrayRef(state).take_front(vectors));
  Values largest = k.loop(0, count, 1, before, [&](Index key, Values largest) {
    for (int64_t j = 0; j < vectors; ++j) {
      Value score =
          maskScore(at, k.load(scores, place(key, j)), first, key, j, vectors);
      k.store(score, scores, place(key, j));
      largest[j] = k.apply(select(a < b, b, a), {largest[j], score});
    }
    return largest;
  });
  Values totals =
      k.loop(0, count, 1, Values(vectors, k.splat(0.0)),
             [&](Index key, Values totals) {
               for (int64_t j = 0; j < vectors; ++j) {
                 Value weight = k.apply(
                     weigh(a, b), {k.load(scores, place(key, j)), largest[j]});
                 k.store(weight, scores, place(key, j));
                 totals[j] = k.apply(a + b, {totals[j], weight});
               }
               return totals;
             });
  Values factors;
  for (int64_t j = 0; j < vectors; ++j) {
    factors.push_back(k.apply(weigh(a, b), {before[j], largest[j]}));
    state[j] = largest[j];
    state[vectors + j] =
        k.apply(a * b + c, {state[vectors + j], factors[j], totals[j]});
  }

  auto addFeatures = [&](Index feature, int64_t height) {
    spec.rows = height;
    Addresses rows;
    Values tile;
    for (int64_t i = 0; i < height; ++i) {
      rows.push_back(
          k.advance(at[Held], first * k.size(getStride(Held, -2)) +
                                  (feature + i) * k.size(getStride(Held, -1))));
      for (int64_t j = 0; j < vectors; ++j)
        tile.push_back(
            k.apply(a * b, {k.load(sums, place(feature + i, j)), factors[j]}));
    }
    tile = emitTile(k, spec,
                    {.rows = rows,
                     .stride = getStride(Held, -2),
                     .panel = scores,
                     .depth = blockKeys,
                     .prefetch = {},
                     .steps = count},
                    tile);
    for (int64_t i = 0; i < std::ssize(tile); ++i)
      k.store(tile[i], sums, place(feature, i));
  };
  int64_t height = spec.rows, rest = width % height;
  k.loop(0, width - rest, height,
         [&](Index feature) { addFeatures(feature, height); });
  if (rest > 0)
    addFeatures(width - rest, rest);
  return state;
}

void AttentionKernel::writeQueries(Address first, ArrayRef<Span> spans,
                                   ValueRange totals) {
  auto vectors = std::ssize(spans);
  Address square = k.allocateVectors(k.lanes);
  for (int64_t j = 0; j < vectors; ++j)
    k.store(totals[j], scores, {j * k.lanes, k.lanes});
  k.loop(0, vectors, 1, [&](Index j) {
    Index start = spans[0].start + j * k.lanes;
    k.forEachSpan(0, width, [&](Span features) {
      Values rows = k.loadTransposed(
          k.advance(sums, (features.start * vectors + j) * k.lanes),
          vectors * k.lanes, features.count, {0, k.lanes});
      for (int64_t i = 0; i < k.lanes; ++i)
        k.store(rows[i], square, {i * k.lanes, k.lanes});
      k.loop(0, min(k.size(queries) - start, k.lanes), 1, [&](Index i) {
        k.store(k.apply(normalize(k.input(0), k.input(1)),
                        {k.load(square, {i * k.lanes, k.lanes}),
                         k.broadcastFrom(k.advance(scores, j * k.lanes + i)),
                         k.splat(k.size(keys))}),
                k.advance(first, (start + i) * k.size(getStride(Output, -2))),
                features);
      });
    });
  });
}

void AttentionKernel::emitForManyQueries(Dim isOn) {
  Panels panels(queries, TileSpec::getBestVectors(k.entry.target), k.lanes);
  int64_t most = std::max(panels.vectors, panels.lastVectors);
  packedQueries = k.allocateVectors(depth * most);
  scores = k.allocateVectors(blockKeys * most);
  sums = k.allocateVectors(width * most);
  for (unsigned i = FirstMask; i < tensors.size(); ++i)
    packedMasks.push_back(
        getStride(i, -2) == 0
            ? Address()
            : k.allocateVectors(blockKeys * most, tensors[i].elementType));
  auto attend = [&](const Addresses &at, ArrayRef<Span> spans) {
    auto vectors = std::ssize(spans);
    packQueries(at[Query], spans, packedQueries);
    k.loop(0, width * vectors, 1, [&](Index i) {
      k.store(k.splat(0.0), sums, {i * k.lanes, k.lanes});
    });
    Values state(vectors, k.splat(-HUGE_VAL));
    state.append(vectors, k.splat(0.0));
    state = k.loop(
        0, k.size(keys), blockKeys, state,
        [&](Index first, const Values &state) {
          Index count = min(k.size(keys) - first, blockKeys);
          packMasks(at, spans, first, count);
          if (packedMasks.empty() || first.isConstant())
            return addBlock(at, first, count, state);
          return k.when(
              isHidden(at, first, count, ValueRange(state).take_front(vectors)),
              ValueRange(state).getTypes(), [&] { return state; },
              [&] { return addBlock(at, first, count, state); });
        });
    writeQueries(at[Output], spans, ValueRange(state).drop_front(vectors));
  };
  Shape grid(ArrayRef(tensors[Output].layout.sizes).drop_back(2));
  grid.push_back(panels.count);
  k.forEachTask(grid, [&](Indices batch) {
    Index panel = batch.pop_back_val();
    Addresses at = locate(batch);
    if (queries.isConstant())
      return k.inPanel(panels, panel,
                       [&](ArrayRef<Span> spans) { attend(at, spans); });
    // Only the first span's start counts, and how many there are.
    Span start = {panel * panels.getWidth(), k.lanes};
    k.when(
        k.less(start.start + k.lanes, k.size(queries)),
        [&] { attend(at, SmallVector<Span>(panels.vectors, start)); },
        [&] { attend(at, start); });
  });
  launch(isOn);
}

// Few queries.

/// `state` is the largest score in all lanes, the totals of each lane's
/// weights, and then the sums.
Values AttentionKernel::addKeys(const Addresses &at, ArrayRef<Value> query,
                                Span span, Values state) {
  Formula a = k.input(0), b = k.input(1);
  auto features = [&](int64_t j, int64_t count) {
    return Span{j * k.lanes, std::min(k.lanes, count - j * k.lanes)};
  };
  k.loop(0, span.count, 1, [&](Index i) {
    Address key =
        k.advance(at[Key], (span.start + i) * k.size(getStride(Key, -2)));
    Value products = k.splat(0.0);
    for (int64_t j = 0; j < std::ssize(query); ++j)
      products =
          k.fma(query[j],
                k.fillPast(k.load(key, features(j, depth), getStride(Key, -1)),
                           features(j, depth), 0),
                products);
    k.store(products, scores, {i * k.lanes, k.lanes});
  });
  Values inputs = {
      k.sumEach(llvm::map_to_vector(llvm::seq(k.lanes), [&](int64_t i) {
        return k.load(scores, {i * k.lanes, k.lanes});
      }))};
  for (unsigned i = FirstMask; i < tensors.size(); ++i)
    inputs.push_back(k.loadStored(at[i], span, getStride(i, -1)));
  Value score = k.fillPast(k.apply(mask(affine(a, op.getScale(), 0)), inputs),
                           span, -HUGE_VAL);
  // After the first blocks, a larger score is rare.
  state = k.when(
      k.allLanes(k.apply(!(a < b), {state[0], score})),
      ValueRange(state).getTypes(), [&] { return state; },
      [&] {
        Value largest =
                  k.reduceLanes(k.apply(select(a < b, b, a), {state[0], score}),
                                select(a < b, b, a)),
              factor = k.apply(weigh(a, b), {state[0], largest});
        Values scaled = {largest};
        for (Value sum : ArrayRef(state).drop_front())
          scaled.push_back(k.apply(a * b, {sum, factor}));
        return scaled;
      });
  Value weights = k.apply(weigh(a, b), {score, state[0]});
  k.store(weights, sums, {0, k.lanes});
  state[1] = k.apply(a + b, {state[1], weights});
  return k.loop(0, span.count, 1, state, [&](Index i, Values state) {
    Address value =
        k.advance(at[Held], (span.start + i) * k.size(getStride(Held, -2)));
    Value weight = k.broadcastFrom(k.advance(sums, i));
    for (int64_t j = 0; j + 2 < std::ssize(state); ++j)
      state[j + 2] =
          k.fma(weight, k.load(value, features(j, width), getStride(Held, -1)),
                state[j + 2]);
    return state;
  });
}

/// Asks for one of `parts` parts of the turn's keys and values at `first`.
void AttentionKernel::prefetchPart(const Addresses &at, Index first, Index part,
                                   Index parts) {
  k.loop(
      part * turnKeys / parts, (part + 1) * turnKeys / parts, 1, [&](Index i) {
        for (auto [which, length] : {std::pair(Key, depth), {Held, width}})
          if (getStride(which, -1) == 1)
            emitPrefetch(k,
                         k.advance(at[which],
                                   (first + i) * k.size(getStride(which, -2))),
                         length);
      });
}

/// `count` queries take turns on a few keys at a time. So keys that they share
/// come from memory once, and a cache is read in the order in which it lies.
void AttentionKernel::attendTogether(Index firstQuery, Index count) {
  auto spansOf = [&](int64_t length) {
    SmallVector<Span> spans;
    for (int64_t start = 0; start < length; start += k.lanes)
      spans.push_back({start, std::min(k.lanes, length - start)});
    return spans;
  };
  SmallVector<Span> results = spansOf(width);
  // Between its turns, a query's state and addresses are on the stack.
  int64_t vectors = 2 + std::ssize(results), places = std::ssize(tensors);
  Address states = k.allocateVectors(mostTogether * vectors),
          table = k.allocateTable(mostTogether * places);
  auto loadState = [&](Index i) {
    return llvm::map_to_vector(llvm::seq(vectors), [&](int64_t j) {
      return k.load(states, {(i * vectors + j) * k.lanes, k.lanes});
    });
  };
  auto storeState = [&](Index i, const Values &state) {
    for (int64_t j = 0; j < vectors; ++j)
      k.store(state[j], states, {(i * vectors + j) * k.lanes, k.lanes});
  };
  auto loadAddresses = [&](Index i) {
    return llvm::map_to_vector(llvm::seq(places), [&](int64_t j) {
      return k.loadAddress(k.advance(table, i * places + j),
                           addresses[j].element);
    });
  };

  k.loop(0, count, 1, [&](Index i) {
    for (auto [j, address] : llvm::enumerate(locateQuery(firstQuery + i)))
      k.storeAddress(address,
                     k.advance(table, i * places + static_cast<int64_t>(j)));
    Values state(vectors, k.splat(0.0));
    state[0] = k.splat(-HUGE_VAL);
    storeState(i, state);
  });
  Index sharing = min(count, k.size(queries * op.getGroupSize()));
  k.loop(0, k.size(keys), turnKeys, [&](Index first) {
    k.loop(0, count, 1, [&](Index i) {
      Addresses at = loadAddresses(i);
      prefetchPart(at, first + turnKeys, i % sharing, sharing);
      Values query = llvm::map_to_vector(spansOf(depth), [&](Span span) {
        return k.fillPast(k.load(at[Query], span, getStride(Query, -1)), span,
                          0);
      });
      storeState(i, k.forEachSpan(first, min(first + turnKeys, k.size(keys)),
                                  loadState(i),
                                  [&](Span span, const Values &state) {
                                    return addKeys(at, query, span, state);
                                  }));
    });
  });
  k.loop(0, count, 1, [&](Index i) {
    Values state = loadState(i);
    Address output = loadAddresses(i)[Output];
    Value total = k.reduceLanes(state[1], k.input(0) + k.input(1));
    for (auto [span, sum] :
         llvm::zip_equal(results, ArrayRef(state).drop_front(2)))
      k.store(k.apply(normalize(k.input(0), k.input(1)),
                      {sum, total, k.splat(k.size(keys))}),
              output, span);
  });
}

/// `query` counts through all heads and batches.
Addresses AttentionKernel::locateQuery(Index query) {
  Indices batch =
      k.delinearize(query, ArrayRef(tensors[Output].layout.sizes).drop_back());
  Index row = batch.pop_back_val();
  Addresses at = locate(batch);
  for (unsigned i = 0; i < at.size(); ++i)
    if (i != Key && i != Held)
      at[i] = k.advance(at[i], row * k.size(getStride(i, -2)));
  return at;
}

/// A task is one query, so that every thread can have some. A call does its
/// tasks together.
void AttentionKernel::emitForFewQueries(Dim isOn) {
  scores = k.allocateVectors(k.lanes);
  sums = k.allocateVectors(1);
  // Rows past the last key are read, though they do not count.
  for (int64_t i = 0; i < k.lanes; ++i)
    k.store(k.splat(0.0), scores, {i * k.lanes, k.lanes});
  k.forEachRunOfTasks(
      Dim::product(ArrayRef(tensors[Output].layout.sizes).drop_back()),
      mostTogether,
      [&](Index first, Index count) { attendTogether(first, count); });
  launch(isOn);
}

void paddle::emitAttention(EntryFunction &entry, AttentionOp op,
                           const TensorRef &output) {
  if (output.layout.getCount() == 0)
    return;
  int64_t fewest = std::max<int64_t>(2, entry.target.lanes / 4);
  Dim areMany =
      Dim::min(Dim::floorDiv(output.layout.sizes.end()[-2], fewest), 1);
  if (areMany != 0)
    AttentionKernel(entry, op, output).emitForManyQueries(areMany);
  if (areMany != 1)
    AttentionKernel(entry, op, output).emitForFewQueries(1 - areMany);
}
