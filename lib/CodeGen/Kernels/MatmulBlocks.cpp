// The product of floats with weights that stay packed in 2, 4 or 8 bits.
//
// A lane holds one word of a column: 32 bits of neighbouring weights. A tile
// takes the words apart in registers, sums one block of the depth, and adds
// that to its totals times the block's scale. So each weight is read once for
// each tile of rows, and a product of one row runs at the speed of memory.
//
// Many rows would take the same words apart again and again. For those, a task
// first writes a part of its panel to the stack as floats, for the usual tile.
//
// Where the op rounds its input, a first kernel turns that into bytes, and the
// blocks are summed in integers.

#include "Packing.h"
#include "Tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t panelVectors = 2, rowBlock = 192;
/// From this many rows on, weights are widened first, this many steps of the
/// depth at a time.
constexpr int64_t manyRows = 16, chunkDepth = 256;
/// How far ahead a tile of few rows asks for its weights.
constexpr int64_t prefetchBytes = 2048;

namespace {
/// The input, as rows of whole blocks.
struct Input {
  /// [rows, depth]: floats, or else bytes.
  TensorRef values;
  /// For bytes, [rows, blocks, 2]: the step of each block, and its sum.
  std::optional<TensorRef> steps = {};
};

class BlockKernel {
public:
  BlockKernel(EntryFunction &entry, MatmulBlocksOp op, Input input,
              const Epilogue &epilogue);
  void emit();

private:
  /// Where a tile is, and what it reads.
  struct Tile {
    Addresses rows, steps;
    Address words, scales, zeros;
    int64_t vectors;
  };

  Address pack(const HostTensor &columns);
  Value integers(int64_t value);
  void forEachNumber(const Tile &tile, Index word, ValueRange zeros,
                     function_ref<void(int64_t, const Values &)> visit);
  Values loadEach(const Tile &tile, Address first, Index block);
  Values loadZeros(const Tile &tile, Index block);
  Tile locatePanel(Index panel, int64_t vectors);
  void writeRows(Address totals, ArrayRef<Span> spans, Index first,
                 Index count);
  void emitFewRows(Index panel, ArrayRef<Span> spans, Index first, Index end);
  void emitManyRows(Index panel, ArrayRef<Span> spans, Index first, Index end);
  Values addFloatWord(const Tile &tile, Index word, ValueRange zeros,
                      Values sums);
  Values addByteWord(const Tile &tile, Index word, Values sums);
  Values addBlock(const Tile &tile, Index block, Values totals);
  void emitTile(Index panel, ArrayRef<Span> spans, Index first, int64_t height);
  Value loadWord(const Tile &tile, Index word, int64_t vector);

  VectorKernel k;
  Input input;
  EpilogueWriter writer;
  int64_t bits, perWord, blocks, blockWords;
  Dim rows;
  Panels panels;
  /// The zero point, if all blocks have the same.
  std::optional<double> commonZero;
  /// Whether the zero points are whole numbers of a byte.
  bool hasWholeZeros = true;
  Address values, steps, words, scales, zeros;
};
} // namespace

/// `x` as a matrix with contiguous rows of `depth`, where zeros fill them up.
static TensorRef asRows(EntryFunction &entry, TensorRef x, int64_t depth) {
  int64_t last = x.layout.getRank() - 1;
  Shape sizes = x.layout.sizes, paddings(2 * sizes.size()),
        matrix = {Dim::product(ArrayRef(sizes).drop_back()), depth};
  if (sizes.back() != depth) {
    paddings.back() = depth - std::exchange(sizes.back(), depth);
    TensorRef padded = entry.allocate(x.elementType, sizes);
    emitPad(entry, x, paddings, 0, padded);
    x = padded;
  }
  if (!x.layout.isContiguous(last) || !x.layout.reshape(matrix))
    x = emitDenseCopy(entry, x);
  return x.with(*x.layout.reshape(matrix));
}

/// Rounds each block of `x` to steps of its largest magnitude / 127.
static Input roundInput(EntryFunction &entry, const TensorRef &x, int64_t block,
                        bool asBytes) {
  VectorKernel k(entry, "round_blocks");
  Type f32 = k.b.getF32Type(), type = asBytes ? k.b.getI8Type() : f32;
  Shape grid = {x.layout.sizes[0], x.layout.sizes[1].getOffset() / block};
  Input result = {entry.allocate(type, x.layout.sizes)};
  if (asBytes)
    result.steps = entry.allocate(f32, {grid[0], grid[1], 2});
  Address from = k.address(x), to = k.address(result.values),
          steps = asBytes ? k.address(*result.steps) : Address();
  Formula a = k.input(0), b = k.input(1);
  k.forEachTask(grid, [&](const Indices &at) {
    Indices first = {at[0], at[1] * block};
    Address source = k.advance(from, k.offset(x.layout, first)),
            target = k.advance(to, k.offset(result.values.layout, first));
    Value largest = k.reduceRow(block, 0, select(a < b, b, a), [&](Span span) {
      return k.apply(abs(a), k.load(source, span));
    });
    Value step = k.apply(a / 127, largest),
          factor = k.apply(select(equal(a, 0), 0, 127 / a), largest);
    Value sum = k.reduceRow(block, 0, a + b, [&](Span span) {
      Value whole = k.apply(roundEven(a * b), {k.load(source, span), factor});
      k.store(k.apply(asBytes ? convert(a, type) : a * b, {whole, step}),
              target, span);
      return whole;
    });
    if (asBytes) {
      // A NaN, which the maximum skips, reaches the result through the step.
      Index place = k.offset(result.steps->layout, at);
      k.store(k.apply(a + b * 0, {step, sum}), steps, {place, 1});
      k.store(sum, steps, {place + 1, 1});
    }
  });
  k.launch(x.layout.getCount() * 8);
  return result;
}

/// The weights as [columns, words]. For the dot of bytes, the numbers of a word
/// are dealt out to its four bytes in turn, so that one mask finds neighbours.
static HostTensor getWords(const HostTensor &weights, int64_t bits,
                           bool deals) {
  int64_t columns = weights.getType().getDimSize(0);
  auto type = RankedTensorType::get(
      {columns, weights.size() / columns / 4},
      IntegerType::get(weights.getType().getContext(), 32));
  if (!weights.isSplat() && (!deals || bits == 8))
    return {type, weights.getBytes(), std::make_shared<HostTensor>(weights)};
  // What each byte of a word contributes to the dealt one.
  std::array<std::array<uint32_t, 256>, 4> dealt = {};
  for (uint32_t position = 0; position < 32; position += bits) {
    uint32_t number = position / bits,
             to =
                 deals ? int64_t{number} % 4 * 8 + number / 4 * bits : position;
    for (uint32_t byte = 0; byte < 256; ++byte)
      dealt[position / 8][byte] |= (byte >> position % 8 & ((1 << bits) - 1))
                                   << to;
  }
  auto words = std::make_shared<std::vector<uint32_t>>(type.getNumElements());
  int64_t next = 0;
  for (uint32_t &word : *words)
    for (const auto &table : dealt)
      word |= table[static_cast<uint8_t>(*weights.getAddress(next++))];
  return {type,
          ArrayRef(reinterpret_cast<const char *>(words->data()),
                   words->size() * 4),
          words};
}

BlockKernel::BlockKernel(EntryFunction &entry, MatmulBlocksOp op, Input given,
                         const Epilogue &epilogue)
    : k(entry, "matmul_blocks"), input(std::move(given)), writer(k, epilogue),
      bits(op.getBits()), perWord(32 / bits),
      blocks(op.getWeight().getType().getDimSize(1)),
      blockWords(op.getBlockSize() / perWord),
      rows(input.values.layout.sizes[0]),
      panels(op.getWeight().getType().getDimSize(0), panelVectors, k.lanes),
      values(k.address(input.values)),
      steps(input.steps ? k.address(*input.steps) : Address()),
      words(pack(getWords(*HostTensor::get(op.getWeight()), bits,
                          input.steps.has_value()))),
      scales(pack(*HostTensor::get(op.getScale()))) {
  HostTensor real = *HostTensor::get(op.getZero()),
             whole(real.getType().clone(
                       k.b.getIntegerType(8, /*isSigned=*/false)),
                   real.isSplat());
  commonZero = real.getReal(0);
  for (int64_t i = 0; i < (real.isSplat() ? 1 : real.size()); ++i) {
    whole.set(i,
              Number::get(real.getReal(i), whole.getType().getElementType()));
    hasWholeZeros &= whole.getReal(i) == real.getReal(i);
    if (real.getReal(i) != commonZero)
      commonZero.reset();
  }
  if (!commonZero)
    zeros = pack(hasWholeZeros ? whole : real);
}

/// A constant of [columns, n] as [panel][n][panel width].
Address BlockKernel::pack(const HostTensor &columns) {
  TensorRef tensor = k.entry.addConstant(columns);
  tensor.layout = tensor.layout.pick({1, 0}).insertAxis(0).insertAxis(0);
  return k.address(packPanels(k.entry, tensor, panels, {1}));
}

Value BlockKernel::integers(int64_t value) {
  return k.apply(Formula::literal({.integer = static_cast<int32_t>(value)},
                                  k.b.getI32Type()),
                 {});
}

Value BlockKernel::loadWord(const Tile &tile, Index word, int64_t vector) {
  Address address =
      k.advance(tile.words, (word * tile.vectors + vector) * k.lanes);
  if (tile.rows.size() <= 2 && vector * k.lanes * 4 % cacheLineBytes == 0)
    LLVM::Prefetch::create(k.b, k.advance(address, prefetchBytes / 4).pointer,
                           /*rw=*/0, /*hint=*/3, /*cache=*/1);
  return k.loadStored(address, {0, k.lanes});
}

/// A number at bit p of a word, under the exponent of 2^(23 - p), is the float
/// 2^(23 - p) + number. That takes no shift and no conversion.
void BlockKernel::forEachNumber(
    const Tile &tile, Index word, ValueRange zeros,
    function_ref<void(int64_t, const Values &)> visit) {
  Values packed;
  for (int64_t j = 0; j < tile.vectors; ++j)
    packed.push_back(loadWord(tile, word, j));
  for (int64_t number = 0; number < perWord; ++number) {
    int64_t bit = number * bits % 16;
    double base = std::exp2(23 - bit);
    Formula biased = k.input(0), zero = k.input(1),
            center =
                hasWholeZeros ? biased - (zero + base) : biased - base - zero;
    Values weights;
    for (int64_t j = 0; j < tile.vectors; ++j) {
      if (number * bits == 16)
        packed[j] = arith::ShRUIOp::create(k.b, packed[j], integers(16));
      Value field = arith::OrIOp::create(
          k.b,
          arith::AndIOp::create(k.b, packed[j],
                                integers(((1 << bits) - 1) << bit)),
          integers(llvm::bit_cast<int32_t>(static_cast<float>(base))));
      weights.push_back(k.apply(
          center, {arith::BitcastOp::create(k.b, k.type, field), zeros[j]}));
    }
    visit(number, weights);
  }
}

Values BlockKernel::addFloatWord(const Tile &tile, Index word, ValueRange zeros,
                                 Values sums) {
  forEachNumber(tile, word, zeros, [&](int64_t number, const Values &weights) {
    for (auto [i, row] : llvm::enumerate(tile.rows)) {
      Value element = k.broadcastFrom(k.advance(row, word * perWord + number));
      for (int64_t j = 0; j < tile.vectors; ++j) {
        Value &sum = sums[i * tile.vectors + j];
        sum = k.fma(element, weights[j], sum);
      }
    }
  });
  return sums;
}

Values BlockKernel::addByteWord(const Tile &tile, Index word, Values sums) {
  SmallVector<Values> fields(tile.vectors);
  for (int64_t j = 0; j < tile.vectors; ++j) {
    Value packed = loadWord(tile, word, j);
    for (int64_t bit = 0; bit < 8; bit += bits)
      fields[j].push_back(arith::AndIOp::create(
          k.b, arith::ShRUIOp::create(k.b, packed, integers(bit)),
          integers(((1 << bits) - 1) * int64_t{0x01010101})));
  }
  for (auto [i, row] : llvm::enumerate(tile.rows)) {
    Values bytes;
    for (int64_t number = 0; number < perWord; number += 4)
      bytes.push_back(k.broadcastWord(k.advance(row, word * perWord + number)));
    for (int64_t j = 0; j < tile.vectors; ++j) {
      Value &sum = sums[i * tile.vectors + j];
      sum = emitSmallDots(k.b, k.entry.target, fields[j], bytes, sum);
    }
  }
  return sums;
}

Values BlockKernel::loadEach(const Tile &tile, Address first, Index block) {
  return llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t j) {
    return k.load(first, {(block * tile.vectors + j) * k.lanes, k.lanes});
  });
}

Values BlockKernel::loadZeros(const Tile &tile, Index block) {
  return commonZero ? Values(tile.vectors, k.splat(*commonZero))
                    : loadEach(tile, tile.zeros, block);
}

Values BlockKernel::addBlock(const Tile &tile, Index block, Values totals) {
  Values zero = loadZeros(tile, block);
  Values sums =
      k.loop(0, blockWords, 1,
             Values(totals.size(), steps ? integers(0) : k.splat(0.0)),
             [&](Index i, const Values &sums) {
               Index word = block * blockWords + i;
               return steps ? addByteWord(tile, word, sums)
                            : addFloatWord(tile, word, zero, sums);
             });
  Values scale = loadEach(tile, tile.scales, block);
  for (size_t i = 0; i < tile.rows.size(); ++i) {
    for (int64_t j = 0; j < tile.vectors; ++j) {
      Value sum = sums[i * tile.vectors + j], factor = scale[j];
      if (steps) {
        Address step = k.advance(tile.steps[i], block * 2);
        sum = k.apply(
            convert(Formula::input(0, k.b.getI32Type()), k.b.getF32Type()) -
                k.input(1) * k.input(2),
            {sum, zero[j], k.broadcastFrom(k.advance(step, 1))});
        factor =
            k.apply(k.input(0) * k.input(1), {factor, k.broadcastFrom(step)});
      }
      Value &total = totals[i * tile.vectors + j];
      total = k.fma(sum, factor, total);
    }
  }
  return totals;
}

BlockKernel::Tile BlockKernel::locatePanel(Index panel, int64_t vectors) {
  Index column = panel * panels.getWidth();
  return {.rows = {},
          .steps = {},
          .words = k.advance(words, column * (blocks * blockWords)),
          .scales = k.advance(scales, column * blocks),
          .zeros = zeros ? k.advance(zeros, column * blocks) : zeros,
          .vectors = vectors};
}

void BlockKernel::writeRows(Address totals, ArrayRef<Span> spans, Index first,
                            Index count) {
  k.loop(0, count, 1, [&](Index i) {
    Addresses outputs = writer.locate({first + i});
    for (int64_t j = 0; j < std::ssize(spans); ++j)
      writer.write(
          outputs, spans[j],
          k.load(totals, {(i * std::ssize(spans) + j) * k.lanes, k.lanes}));
  });
}

void BlockKernel::emitTile(Index panel, ArrayRef<Span> spans, Index first,
                           int64_t height) {
  Tile tile = locatePanel(panel, std::ssize(spans));
  for (int64_t i = 0; i < height; ++i) {
    tile.rows.push_back(
        k.advance(values, k.offset(input.values.layout, {first + i})));
    if (steps)
      tile.steps.push_back(k.advance(steps, (first + i) * (blocks * 2)));
  }
  Values totals =
      k.loop(0, blocks, 1, Values(height * tile.vectors, k.splat(0.0)),
             [&](Index block, const Values &totals) {
               return addBlock(tile, block, totals);
             });
  Address spill = k.allocateVectors(std::ssize(totals));
  for (int64_t i = 0; i < std::ssize(totals); ++i)
    k.store(totals[i], spill, {i * k.lanes, k.lanes});
  writeRows(spill, spans, first, height);
}

void BlockKernel::emitFewRows(Index panel, ArrayRef<Span> spans, Index first,
                              Index end) {
  // Each row has a block's sums and the totals in registers.
  int64_t height = (k.entry.target.vectorRegisters / 2 - 4) / std::ssize(spans);
  height = std::min<int64_t>(height, 6);
  Index whole = end - (end - first) % height;
  if (!rows.isConstant() || rows.getOffset() >= height)
    k.loop(first, whole, height,
           [&](Index row) { emitTile(panel, spans, row, height); });
  if (!rows.isConstant())
    k.loop(whole, end, 1, [&](Index row) { emitTile(panel, spans, row, 1); });
  else if (int64_t rest = rows.getOffset() % height)
    k.when(k.less(whole, end), [&] { emitTile(panel, spans, whole, rest); });
}

void BlockKernel::emitManyRows(Index panel, ArrayRef<Span> spans, Index first,
                               Index end) {
  Tile tile = locatePanel(panel, std::ssize(spans));
  Type f32 = k.b.getF32Type();
  TileSpec spec = TileSpec::getTallest(k.entry.target, f32, f32, tile.vectors);
  int64_t allWords = blocks * blockWords,
          chunkWords = std::min(allWords, chunkDepth / perWord);
  while (allWords % chunkWords != 0)
    --chunkWords;
  Address wide = k.allocateVectors(chunkWords * perWord * tile.vectors),
          totals = k.allocateVectors(rowBlock * tile.vectors);
  k.loop(0, allWords, chunkWords, [&](Index chunk) {
    k.loop(0, chunkWords, 1, [&](Index i) {
      Index block = (chunk + i) / blockWords;
      Values scale = loadEach(tile, tile.scales, block);
      forEachNumber(
          tile, chunk + i, loadZeros(tile, block),
          [&](int64_t number, const Values &weights) {
            for (int64_t j = 0; j < tile.vectors; ++j)
              k.store(k.apply(k.input(0) * k.input(1), {weights[j], scale[j]}),
                      wide,
                      {((i * perWord + number) * tile.vectors + j) * k.lanes,
                       k.lanes});
          });
    });
    k.loop(first, end, spec.rows, [&](Index row) {
      // The last tile repeats the last row rather than run past it.
      Addresses lines;
      for (int64_t i = 0; i < spec.rows; ++i)
        lines.push_back(k.advance(
            values, k.offset(input.values.layout,
                             {min(row + i, end - 1), chunk * perWord})));
      Address place =
          k.advance(totals, (row - first) * (tile.vectors * k.lanes));
      Values zeros = getZeroSums(k, spec);
      Values sums = k.when(
          k.less(0, chunk), ValueRange(zeros).getTypes(),
          [&] {
            return llvm::map_to_vector(
                llvm::seq(std::ssize(zeros)), [&](int64_t i) {
                  return k.load(place, {i * k.lanes, k.lanes});
                });
          },
          [&] { return zeros; });
      sums = paddle::emitTile(k, spec, {lines, 1, wide, chunkWords * perWord},
                              sums);
      for (int64_t i = 0; i < std::ssize(sums); ++i)
        k.store(sums[i], place, {i * k.lanes, k.lanes});
    });
  });
  writeRows(totals, spans, first, end - first);
}

void BlockKernel::emit() {
  k.forEachTask({Dim::ceilDiv(rows, rowBlock), panels.count},
                [&](const Indices &task) {
                  Index first = task[0] * rowBlock,
                        end = min(first + rowBlock, k.size(rows));
                  k.inPanel(panels, task[1], [&](ArrayRef<Span> spans) {
                    k.when(
                        k.less(steps ? 0 : k.size(rows), manyRows),
                        [&] { emitFewRows(task[1], spans, first, end); },
                        [&] { emitManyRows(task[1], spans, first, end); });
                  });
                });
  k.launch(rows * panels.length * (blocks * blockWords * perWord * 2));
}

void paddle::emitMatmulBlocks(EntryFunction &entry, MatmulBlocksOp op,
                              const Epilogue &epilogue) {
  const Layout &output = epilogue.output().layout;
  if (output.getCount() == 0)
    return;
  int64_t block = op.getBlockSize();
  TensorRef x = entry.lookup(op.getX());
  x.layout.sizes.back() = op.getDepth();
  Input input = {
      asRows(entry, x, llvm::divideCeilSigned(op.getDepth(), block) * block)};
  if (op.getRoundInput())
    input = roundInput(entry, input.values, block,
                       canDotSmall(entry.target, op.getBits()));
  Shape matrix = {input.values.layout.sizes[0], output.sizes.back()};
  Epilogue flat = epilogue;
  for (TensorRef &tensor : flat.tensors) {
    if (!tensor.layout.reshape(matrix))
      tensor = emitDenseCopy(entry, tensor);
    tensor.layout = *tensor.layout.reshape(matrix);
  }
  BlockKernel(entry, op, input, flat).emit();
}
