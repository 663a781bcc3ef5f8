#include "paddle-mlir/Format/Onnx/PackedTensor.h"
#include "ModelFile.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::paddle;

// ONNX's codes for the types.
constexpr int uint4Code = 21, int4Code = 22, uint2Code = 25, int2Code = 26;

std::optional<PackedTensor> PackedTensor::get(Value value) {
  auto node = value.getDefiningOp<onnx::NodeOp>();
  auto fields = node && onnx::getOpType(node) == "Constant"
                    ? dyn_cast_if_present<DictionaryAttr>(
                          onnx::getNodeAttr(node, "value"))
                    : nullptr;
  auto encoded = fields ? fields.getAs<StringAttr>(tensorKey) : nullptr;
  onnx_file::Tensor header;
  if (!encoded || !header.ParseFromString(encoded.str()))
    return std::nullopt;
  int code = header.data_type();
  if (!llvm::is_contained({uint4Code, int4Code, uint2Code, int2Code}, code))
    return std::nullopt;

  Type byte = IntegerType::get(value.getContext(), 8, IntegerType::Unsigned);
  std::optional<HostTensor> bytes;
  if (Attribute data = fields.get(dataKey)) {
    bytes = HostTensor::get(data);
  } else {
    bytes.emplace(RankedTensorType::get({header.int32_data_size()}, byte));
    for (int i = 0; i < header.int32_data_size(); ++i)
      bytes->set(i, {.integer = header.int32_data(i) & 0xff});
  }
  auto shape = llvm::to_vector_of<int64_t>(header.dims());
  int64_t bits = code == uint4Code || code == int4Code ? 4 : 2;
  std::optional<int64_t> count = getByteSize(shape, byte);
  if (!bytes || !count ||
      bytes->size() != llvm::divideCeilSigned(*count, 8 / bits))
    return std::nullopt;
  return PackedTensor{*bytes, shape, bits,
                      code == int4Code || code == int2Code};
}

HostTensor PackedTensor::unpack() const {
  auto type = RankedTensorType::get(
      shape, IntegerType::get(bytes.getType().getContext(), 8,
                              isSigned ? IntegerType::Signless
                                       : IntegerType::Unsigned));
  auto numbers = std::make_shared<std::vector<char>>(type.getNumElements());
  int mask = (1 << bits) - 1, sign = isSigned ? 1 << (bits - 1) : 0;
  int64_t position = 0;
  for (char &number : *numbers) {
    int field = (*bytes.getAddress(position / 8) >> (position % 8)) & mask;
    number = static_cast<char>((field ^ sign) - sign);
    position += bits;
  }
  return {type, *numbers, numbers};
}
