#include "Vectors.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::paddle;

/// Addresses are aligned to their elements only.
static unsigned getAlignment(Address address) {
  return getByteWidth(address.element);
}

Panels::Panels(Dim length, int64_t vectors, int64_t lanes)
    : length(length), count(Dim::ceilDiv(length, vectors * lanes)),
      vectors(vectors), lastVectors(vectors), lanes(lanes) {
  if (!length.isConstant())
    return;
  int64_t total = llvm::divideCeilSigned(length.getOffset(), lanes);
  // A panel of one vector would be limited by loads, so it joins the one
  // before.
  if (total > 1 && total % vectors == 1)
    count = count - 1;
  lastVectors = total - (count.getOffset() - 1) * vectors;
}

VectorKernel::VectorKernel(EntryFunction &entry, StringRef kind)
    : Kernel(entry, kind), lanes(entry.target.lanes),
      type(VectorType::get(lanes, b.getF32Type())) {}

Value VectorKernel::splat(double value) {
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(type, static_cast<float>(value)));
}

Value VectorKernel::splat(Index value) {
  if (value.isConstant())
    return splat(static_cast<double>(value.getConstant()));
  return vector::BroadcastOp::create(
      b, type, arith::SIToFPOp::create(b, b.getF32Type(), get(value)));
}

Value VectorKernel::broadcastWord(Address address) {
  return vector::BroadcastOp::create(
      b, type.clone(b.getI32Type()),
      LLVM::LoadOp::create(b, b.getI32Type(), address.pointer,
                           getAlignment(address)));
}

Value VectorKernel::getMask(Index count) {
  auto positions = llvm::to_vector(llvm::seq(static_cast<int32_t>(lanes)));
  Value limit = vector::BroadcastOp::create(
      b, type.clone(b.getI32Type()),
      arith::TruncIOp::create(b, b.getI32Type(), get(count)));
  return arith::CmpIOp::create(
      b, arith::CmpIPredicate::slt,
      arith::ConstantOp::create(b, b.getI32VectorAttr(positions)), limit);
}

/// The first `count` lanes of `vector`, with its lane `count - 1` repeated.
static Value resize(ImplicitLocOpBuilder &b, Value vector, int64_t count,
                    int64_t lanes) {
  if (cast<VectorType>(vector.getType()).getNumElements() == lanes)
    return vector;
  auto order = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    return static_cast<int32_t>(std::min(lane, count - 1));
  });
  return LLVM::ShuffleVectorOp::create(b, vector, vector, order);
}

Value VectorKernel::loadAs(Type element, Address row, Span span, Dim stride) {
  return apply(convert(Formula::input(0, row.element), element),
               loadStored(row, span, stride));
}

Value VectorKernel::loadStored(Address row, Span span, Dim stride) {
  // A bool takes a byte, but LLVM would pack a vector of them into bits.
  if (row.element.isInteger(1))
    return arith::TruncIOp::create(
        b, type.clone(row.element),
        loadStored({row.pointer, b.getI8Type()}, span, stride));
  Type element = getSignlessType(row.element);
  VectorType stored = type.clone(element);
  unsigned alignment = getAlignment(row);
  if (stride == 0)
    return vector::BroadcastOp::create(
        b, stored, LLVM::LoadOp::create(b, element, row.pointer, alignment));
  auto zeros = [&]() -> Value {
    return arith::ConstantOp::create(b, b.getZeroAttr(stored));
  };
  auto contiguous = [&]() -> Values {
    Value pointer = advance(row, span.start).pointer;
    // With AVX-512, LLVM 22 can miscompile a repeated lane of 64 bits that a
    // select reads.
    if (!span.count.isConstant() ||
        (getByteWidth(element) == 8 && span.count.getConstant() < lanes))
      return {LLVM::MaskedLoadOp::create(
          b, stored, pointer, getMask(span.count), zeros(), alignment)};
    int64_t count = span.count.getConstant();
    return {resize(b,
                   LLVM::LoadOp::create(b, VectorType::get(count, element),
                                        pointer, alignment),
                   count, lanes)};
  };
  auto gathered = [&]() -> Values {
    Value result = zeros();
    for (int64_t lane = 0;
         lane < (span.count.isConstant() ? span.count.getConstant() : lanes);
         ++lane) {
      Address address =
          advance(row, (span.start + min(lane, span.count - 1)) * size(stride));
      result = LLVM::InsertElementOp::create(
          b, result,
          LLVM::LoadOp::create(b, element, address.pointer, alignment),
          get(lane));
    }
    return {result};
  };
  Value isContiguous = within(size(stride) - 1, 1);
  return when(isContiguous, stored, contiguous, gathered).front();
}

Values VectorKernel::transpose(Values square) {
  auto zip = [&](Value first, Value second, int64_t start) -> Value {
    auto order = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return static_cast<int32_t>(start + lane / 2 + lane % 2 * lanes);
    });
    return LLVM::ShuffleVectorOp::create(b, first, second, order);
  };
  for (int64_t round = 1; round < lanes; round *= 2) {
    Values next;
    for (int64_t i = 0; i < lanes / 2; ++i)
      for (int64_t start : {int64_t{0}, lanes / 2})
        next.push_back(zip(square[i], square[i + lanes / 2], start));
    square = next;
  }
  return square;
}

Value VectorKernel::reduceEach(Values square, const Formula &combine) {
  auto pick = [&](Value first, Value second, int64_t parity) -> Value {
    auto order = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return static_cast<int32_t>(2 * lane + parity);
    });
    return LLVM::ShuffleVectorOp::create(b, first, second, order);
  };
  while (square.size() > 1) {
    Values next;
    for (size_t i = 0; i < square.size(); i += 2)
      next.push_back(apply(combine, {pick(square[i], square[i + 1], 0),
                                     pick(square[i], square[i + 1], 1)}));
    square = next;
  }
  return square[0];
}

Values VectorKernel::loadTransposed(Address first, Dim step, Index count,
                                    Span span, Dim stride) {
  return transpose(llvm::map_to_vector(llvm::seq(lanes), [&](int64_t line) {
    return loadStored(advance(first, min(line, count - 1) * size(step)), span,
                      stride);
  }));
}

Value VectorKernel::allLanes(Value conditions) {
  return vector::ReductionOp::create(b, vector::CombiningKind::AND, conditions);
}

void VectorKernel::store(Value vector, Address row, Span span) {
  if (row.element.isInteger(1))
    return store(arith::ExtUIOp::create(b, type.clone(b.getI8Type()), vector),
                 {row.pointer, b.getI8Type()}, span);
  Value pointer = advance(row, span.start).pointer;
  if (span.count.isConstant())
    LLVM::StoreOp::create(b, resize(b, vector, lanes, span.count.getConstant()),
                          pointer, getAlignment(row));
  else
    LLVM::MaskedStoreOp::create(b, vector, pointer, getMask(span.count),
                                getAlignment(row));
}

Value VectorKernel::fillPast(Value vector, Span span, double filler) {
  return span.count.is(lanes) ? vector
                              : arith::SelectOp::create(b, getMask(span.count),
                                                        vector, splat(filler));
}

// Where the target has no fused multiply-add, this is a multiply and an add.
Value VectorKernel::fma(Value a, Value b, Value c) {
  return vector::FMAOp::create(this->b, a, b, c);
}

Value VectorKernel::reduceLanes(Value vector, const Formula &combine) {
  for (int64_t distance = lanes / 2; distance > 0; distance /= 2) {
    auto partners = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return static_cast<int32_t>(lane ^ distance);
    });
    vector = apply(combine, {vector, LLVM::ShuffleVectorOp::create(
                                         b, vector, vector, partners)});
  }
  return vector;
}

Values VectorKernel::forEachSpan(Index begin, Index end, const Values &start,
                                 function_ref<Values(Span, Values)> body) {
  Index rest = (end - begin) % lanes, whole = end - rest;
  Values result =
      loop(begin, whole, lanes, start, [&](Index at, Values carried) {
        return body({at, lanes}, std::move(carried));
      });
  return when(
      less(0, rest), ValueRange(start).getTypes(),
      [&] { return body({whole, rest}, result); }, [&] { return result; });
}

void VectorKernel::forEachSpan(Index begin, Index end,
                               function_ref<void(Span)> body) {
  forEachSpan(begin, end, {}, [&](Span span, const Values &) {
    body(span);
    return Values();
  });
}

void VectorKernel::forEachSpanOf(Index begin, int64_t block, Index length,
                                 function_ref<void(Span)> body) {
  Index rest = length % lanes, whole = length - rest;
  if (!whole.is(0))
    loop(begin, min(begin + block, whole), lanes,
         [&](Index at) { body({at, lanes}); });
  if (!rest.is(0))
    when(both(less(0, rest), less(whole, begin + block)),
         [&] { body({whole, rest}); });
}

Value VectorKernel::reduceRow(Index length, double start, const Formula &step,
                              function_ref<Value(Span)> map, int64_t chains) {
  auto reduceBlock = [&](Index begin, Index end) {
    Index rest = chains == 1 ? begin : end - (end - begin) % (chains * lanes);
    Values parts =
        loop(begin, rest, chains * lanes, Values(chains, splat(start)),
             [&](Index at, Values parts) {
               for (int64_t i = 0; i < chains; ++i)
                 parts[i] =
                     apply(step, {parts[i], map({at + i * lanes, lanes})});
               return parts;
             });
    for (Value part : ArrayRef(parts).drop_front())
      parts[0] = apply(step, {parts[0], part});
    return forEachSpan(
        rest, end, {parts[0]}, [&](Span span, const Values &part) -> Values {
          return {apply(step, {part[0], fillPast(map(span), span, start)})};
        })[0];
  };
  int64_t block = stepsPerBlock * lanes;
  Values total = loop(
      0, length, block, {splat(start)},
      [&](Index first, const Values &total) -> Values {
        return {apply(
            step, {total[0], reduceBlock(first, min(first + block, length))})};
      });
  return reduceLanes(total[0], step);
}

void VectorKernel::inPanel(const Panels &panels, Index panel,
                           function_ref<void(ArrayRef<Span>)> body) {
  auto run = [&](Index start, int64_t vectors, Index left) {
    body(llvm::map_to_vector(llvm::seq(vectors), [&](int64_t i) {
      return Span{start + i * lanes, min(left - i * lanes, lanes)};
    }));
  };
  int64_t width = panels.getWidth();
  Index length = size(panels.length), last = size(panels.count) - 1;
  auto full = [&] { run(panel * width, panels.vectors, width); };
  if (length.isConstant() &&
      length.getConstant() == (last.getConstant() + 1) * width)
    return full();
  Value isFull = length.isConstant() ? less(panel, last)
                                     : less((panel + 1) * width, length + 1);
  when(isFull, full,
       [&] { run(last * width, panels.lastVectors, length - last * width); });
}

EpilogueWriter::EpilogueWriter(VectorKernel &k, const Epilogue &epilogue)
    : k(k), epilogue(epilogue) {
  for (const TensorRef &tensor : epilogue.tensors)
    addresses.push_back(k.address(tensor));
}

Addresses EpilogueWriter::locate(ArrayRef<Index> indices) {
  Addresses rows;
  for (auto [address, tensor] : llvm::zip_equal(addresses, epilogue.tensors))
    rows.push_back(k.advance(address, k.offset(tensor.layout, indices)));
  return rows;
}

Addresses EpilogueWriter::moveDown(const Addresses &rows, Index distance) {
  Addresses moved;
  for (auto [row, tensor] : llvm::zip_equal(rows, epilogue.tensors))
    moved.push_back(
        k.advance(row, distance * k.size(tensor.layout.strides.end()[-2])));
  return moved;
}

void EpilogueWriter::write(const Addresses &rows, Span span, Value value) {
  Values inputs = {value};
  for (size_t i = 1; i < rows.size(); ++i)
    inputs.push_back(
        k.loadStored(rows[i], span, epilogue.tensors[i].layout.strides.back()));
  if (epilogue.correction)
    inputs[0] = k.apply(*epilogue.correction, inputs);
  k.store(k.apply(epilogue.formula, inputs), rows.front(), span);
}
