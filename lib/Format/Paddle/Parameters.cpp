#include "Parameters.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Npy.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"

using namespace mlir;
using namespace mlir::paddle;
using proto::VarType;

Type paddle::getPaddleElementType(MLIRContext *context, int64_t dataType) {
  Builder b(context);
  switch (dataType) {
  case VarType::BOOL:
    return b.getI1Type();
  case VarType::INT8:
    return b.getI8Type();
  case VarType::INT16:
    return b.getI16Type();
  case VarType::INT32:
    return b.getI32Type();
  case VarType::INT64:
    return b.getI64Type();
  case VarType::UINT8:
    return b.getIntegerType(8, /*isSigned=*/false);
  case VarType::FP16:
    return b.getF16Type();
  case VarType::BF16:
    return b.getBF16Type();
  case VarType::FP32:
    return b.getF32Type();
  case VarType::FP64:
    return b.getF64Type();
  default:
    return {};
  }
}

int32_t paddle::getPaddleDataType(Type type) {
  for (int32_t code = 0; code <= VarType::BF16; ++code)
    if (getPaddleElementType(type.getContext(), code) == type)
      return code;
  return -1;
}

VarType::TensorDesc paddle::describeTensor(RankedTensorType type) {
  VarType::TensorDesc desc;
  desc.set_data_type(
      static_cast<VarType::Type>(getPaddleDataType(type.getElementType())));
  for (int64_t size : type.getShape())
    desc.add_dims(std::max<int64_t>(size, -1));
  return desc;
}

static SmallVector<int64_t> getShape(const VarType::TensorDesc &desc) {
  return llvm::map_to_vector(desc.dims(), [](int64_t size) {
    return size < 0 ? ShapedType::kDynamic : size;
  });
}

std::string paddle::findPaddleTensorExcess(MLIRContext *context,
                                           const VarType::TensorDesc &desc) {
  Type element = getPaddleElementType(context, desc.data_type());
  return element ? findShapeExcess(getShape(desc), element) : "";
}

RankedTensorType paddle::getPaddleTensorType(MLIRContext *context,
                                             const VarType::TensorDesc &desc) {
  Type element = getPaddleElementType(context, desc.data_type());
  return element && findPaddleTensorExcess(context, desc).empty()
             ? RankedTensorType::get(getShape(desc), element)
             : nullptr;
}

static std::string describeType(RankedTensorType type) {
  return getDtypeName(type.getElementType()) + " " + describeShape(type);
}

/// A record is a u32 version, a u64 count of LoD levels that each have a u64
/// length, a u32 version, a TensorDesc with its i32 length, and the elements.
static llvm::Expected<HostTensor> readRecord(const MappedFile &file,
                                             uint64_t &offset, StringRef name,
                                             RankedTensorType declared) {
  auto refuse = [&](const Twine &why) {
    return llvm::createStringError("'" + file->getBufferIdentifier() + "' " +
                                   why);
  };
  // A pickle begins with its protocol, and a record with zeros.
  if (file->getBuffer().starts_with("\x80"))
    return refuse("is a training checkpoint, as in a .pdparams file: a program "
                  "needs the .pdiparams file that paddle.jit.save writes");
  llvm::DataExtractor bytes(file->getBuffer(), /*IsLittleEndian=*/true, 8);
  llvm::DataExtractor::Cursor cursor(offset);
  uint32_t versions = bytes.getU32(cursor);
  for (uint64_t levels = bytes.getU64(cursor);
       levels > 0 && versions == 0 && cursor; --levels)
    bytes.skip(cursor, bytes.getU64(cursor));
  versions |= bytes.getU32(cursor);
  StringRef header = bytes.getBytes(cursor, bytes.getU32(cursor));
  bool isCut = llvm::errorToBool(cursor.takeError());
  if (isCut && versions == 0)
    return refuse("ends before the weight '" + name +
                  "': it is truncated or belongs to another model");

  VarType::TensorDesc desc;
  RankedTensorType stored;
  if (versions == 0 && desc.ParsePartialFromString(header.str()) &&
      desc.IsInitialized())
    stored = getPaddleTensorType(declared.getContext(), desc);
  if (!stored || !stored.hasStaticShape())
    return refuse("is not a Paddle weights file: the record of '" + name +
                  "' is not a tensor");
  // Paddle saves a tensor that it never filled, such as an RNN's dropout state,
  // as f32.
  if (stored.getNumElements() == 0)
    stored = stored.clone(declared.getElementType());
  // Calibration declares its scales as vectors, and stores them as a scalar or
  // as one row.
  if (declared.getRank() == 1 && declared.hasStaticShape() &&
      declared.getNumElements() == stored.getNumElements() &&
      (stored.getRank() == 0 ||
       (stored.getRank() == 2 && stored.getDimSize(0) == 1)))
    stored = stored.clone(declared.getShape());
  // And it stores quantized weights as bytes, which it declares as floats.
  bool isQuantized = stored.getElementType().isSignlessInteger(8) &&
                     declared.getElementType().isF32();
  if ((stored.getElementType() != declared.getElementType() && !isQuantized) ||
      failed(verifyCompatibleShape(stored, declared)))
    return refuse("does not match the program: the weight '" + name + "' is " +
                  describeType(stored) + " in the file, but " +
                  describeType(declared) + " in the program");

  size_t size = stored.getNumElements() * getByteWidth(stored.getElementType());
  StringRef data = file->getBuffer().substr(cursor.tell(), size);
  if (data.size() < size)
    return refuse("is truncated: the weight '" + name + "' has " +
                  Twine(data.size()) + " of its " + Twine(size) + " bytes");
  offset = cursor.tell() + size;
  return HostTensor(stored, ArrayRef(data.begin(), data.end()), file);
}

static llvm::Expected<Parameters> readRecords(llvm::Expected<MappedFile> file,
                                              const ParameterTypes &declared) {
  if (!file)
    return file.takeError();
  Parameters parameters;
  uint64_t offset = 0;
  for (const auto &[name, type] : declared) {
    llvm::Expected<HostTensor> tensor = readRecord(*file, offset, name, type);
    if (!tensor)
      return tensor.takeError();
    parameters.emplace(name, *tensor);
  }
  if (uint64_t left = (*file)->getBufferSize() - offset)
    return llvm::createStringError(
        "'" + (*file)->getBufferIdentifier() +
        "' does not match the program: " + Twine(left) +
        " bytes follow the last weight");
  return parameters;
}

llvm::Expected<Parameters>
paddle::readCombinedParameters(StringRef path, const ParameterTypes &declared) {
  return readRecords(mapFile(path), declared);
}

llvm::Expected<Parameters>
paddle::readSeparateParameters(StringRef program,
                               const ParameterTypes &declared) {
  Parameters parameters;
  for (const auto &entry : declared) {
    llvm::Expected<Parameters> one =
        readRecords(mapFileBeside(program, entry.first), {entry});
    if (!one)
      return one.takeError();
    parameters.merge(*one);
  }
  return parameters;
}

void paddle::writeCombinedParameters(const Parameters &parameters,
                                     raw_ostream &stream) {
  for (const HostTensor &tensor : llvm::make_second_range(parameters)) {
    std::string header = describeTensor(tensor.getType()).SerializeAsString();
    // The two versions and the count of LoD levels.
    stream.write_zeros(16);
    llvm::support::endian::write<uint32_t>(stream, header.size(),
                                           llvm::endianness::little);
    stream << header;
    for (int64_t copies = tensor.isSplat() ? tensor.size() : 1; copies > 0;
         --copies)
      stream.write(tensor.getBytes().data(), tensor.getBytes().size());
  }
}
