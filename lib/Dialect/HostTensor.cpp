#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

/// Larger tensors become resources, which print as a name.
constexpr int64_t maxInlineElements = 16;

int64_t paddle::getByteWidth(Type elementType) {
  return (elementType.getIntOrFloatBitWidth() + 7) / 8;
}

std::optional<int64_t> paddle::getByteSize(ArrayRef<int64_t> shape,
                                           Type elementType) {
  // The other axes of an empty tensor are bounded too: strides multiply them.
  std::optional<int64_t> total = getByteWidth(elementType);
  for (int64_t size : shape)
    total = total && size >= 0
                ? llvm::checkedMul(*total, std::max<int64_t>(size, 1))
                : std::nullopt;
  if (!total || *total > maxTensorBytes || shape.size() > maxRank)
    return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : *total;
}

HostTensor::HostTensor(RankedTensorType type, ArrayRef<char> bytes,
                       std::shared_ptr<const void> owner)
    : type(type), width(getByteWidth(type.getElementType())),
      splat(static_cast<int64_t>(bytes.size()) == width), bytes(bytes),
      owner(std::move(owner)) {}

HostTensor::HostTensor(RankedTensorType type, bool splat)
    : type(type), width(getByteWidth(type.getElementType())),
      splat(splat || size() == 1) {
  auto storage =
      std::make_shared<std::vector<char>>((splat ? 1 : size()) * width);
  bytes = *storage;
  writable = storage->data();
  owner = std::move(storage);
}

std::optional<HostTensor> HostTensor::get(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  auto type =
      elements ? dyn_cast<RankedTensorType>(elements.getType()) : nullptr;
  if (!type || !type.getElementType().isIntOrFloat())
    return std::nullopt;

  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    ArrayRef<char> data = resource.getData();
    if (getByteSize(type.getShape(), type.getElementType()) != data.size())
      return std::nullopt;
    return HostTensor(type, data, nullptr);
  }
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (!dense)
    return std::nullopt;
  if (!type.getElementType().isInteger(1))
    return HostTensor(type, dense.getRawData(), nullptr);
  // Dense attributes pack bools into bits.
  HostTensor result(type, dense.isSplat());
  for (int64_t i = 0, count = dense.isSplat() ? 1 : result.size(); i < count;
       ++i)
    result.set(i, {.integer = dense.getValues<bool>()[i]});
  return result;
}

std::optional<HostTensor> HostTensor::get(Value value) {
  Attribute attribute;
  return matchPattern(lookOutOfFused(value), m_Constant(&attribute))
             ? get(attribute)
             : std::nullopt;
}

static double decodeFloat(uint64_t bits, FloatType type) {
  // `APFloat` is slow, so it is spared the finite numbers of f16.
  if (uint64_t exponent = bits >> 10 & 31; type.isF16() && exponent < 31) {
    uint64_t fraction = bits & 1023,
             steps =
                 exponent == 0 ? fraction : (1024 + fraction) << (exponent - 1);
    return static_cast<double>(steps) * (bits >> 15 ? -0x1p-24 : 0x1p-24);
  }
  return APFloat(type.getFloatSemantics(), APInt(type.getWidth(), bits))
      .convertToDouble();
}

Number HostTensor::operator[](int64_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, getAddress(index), width);
  Type element = type.getElementType();
  if (element.isF32())
    return {.real = llvm::bit_cast<float>(static_cast<uint32_t>(bits))};
  if (element.isF64())
    return {.real = llvm::bit_cast<double>(bits)};
  if (!isa<IntegerType>(element))
    if (auto real = dyn_cast<FloatType>(element))
      return {.real = decodeFloat(bits, real)};
  if (element.isInteger(1))
    return {.integer = bits != 0};
  return {.integer = element.isUnsignedInteger()
                         ? static_cast<int64_t>(bits)
                         : llvm::SignExtend64(bits, width * 8)};
}

double HostTensor::getReal(int64_t index) const {
  Number value = (*this)[index];
  // One of the two is 0.
  return value.integer == 0 ? value.real : static_cast<double>(value.integer);
}

SmallVector<int64_t> HostTensor::getIntegers() const {
  SmallVector<int64_t> values;
  for (int64_t i = 0; i < size(); ++i)
    values.push_back((*this)[i].integer);
  return values;
}

static uint64_t encodeFloat(double value, FloatType type) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &losesInfo);
  return rounded.bitcastToAPInt().getZExtValue();
}

void HostTensor::set(int64_t index, Number value) {
  auto bits = static_cast<uint64_t>(value.integer);
  Type element = type.getElementType();
  if (element.isF32())
    bits = llvm::bit_cast<uint32_t>(static_cast<float>(value.real));
  else if (element.isF64())
    bits = llvm::bit_cast<uint64_t>(value.real);
  else if (auto real = dyn_cast<FloatType>(element))
    bits = encodeFloat(value.real, real);
  std::memcpy(writable + index * width, &bits, width);
}

void HostTensor::copy(int64_t index, const HostTensor &source,
                      int64_t sourceIndex) {
  std::memcpy(writable + index * width, source.getAddress(sourceIndex), width);
}

void HostTensor::copyTo(char *destination) const {
  for (int64_t i = 0, copies = splat ? size() : 1; i < copies; ++i)
    llvm::copy(bytes, destination + i * width);
}

ElementsAttr HostTensor::toAttribute(StringRef name) const {
  if (splat || size() <= maxInlineElements) {
    if (!type.getElementType().isInteger(1))
      return DenseElementsAttr::getFromRawBuffer(type, bytes);
    auto values =
        llvm::map_to_vector(bytes, [](char byte) { return byte != 0; });
    return DenseElementsAttr::get(type, ArrayRef<bool>(values));
  }
  // A file may store true as any byte but 0. Kernels read only the lowest bit.
  if (type.getElementType().isInteger(1) &&
      llvm::any_of(bytes, [](uint8_t byte) { return byte > 1; })) {
    HostTensor bools(type);
    llvm::transform(bytes, bools.writable, [](char byte) { return byte != 0; });
    return bools.toAttribute(name);
  }
  std::string key = name.empty() ? "weight" : name.str();
  std::ranges::replace_if(
      key, [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
  if (!llvm::isAlpha(key.front()))
    key.insert(0, "_");
  // The deleter does nothing but hold on to the owner.
  AsmResourceBlob blob(
      bytes, /*dataAlignment=*/1, [owner = owner](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
  return DenseResourceElementsAttr::get(type, key, std::move(blob));
}
