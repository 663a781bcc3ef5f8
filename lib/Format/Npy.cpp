#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Dialect/Layout.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Output.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral magic = "\x93NUMPY";

std::string paddle::getDtypeName(Type type) {
  if (type.isInteger(1))
    return "bool";
  StringRef kind = type.isBF16()              ? "bfloat"
                   : isa<FloatType>(type)     ? "float"
                   : type.isUnsignedInteger() ? "uint"
                                              : "int";
  return (kind + Twine(type.getIntOrFloatBitWidth())).str();
}

Type paddle::getDtype(MLIRContext *context, char kind, unsigned bytes) {
  Builder b(context);
  if (kind == 'b' && bytes == 1)
    return b.getI1Type();
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, bytes))
    return {};
  if (kind == 'f' && bytes > 1)
    return bytes == 2   ? b.getF16Type()
           : bytes == 4 ? b.getF32Type()
                        : b.getF64Type();
  if (kind == 'u')
    return b.getIntegerType(bytes * 8, /*isSigned=*/false);
  return kind == 'i' ? b.getIntegerType(bytes * 8) : Type();
}

static HostTensor fromColumnMajor(const HostTensor &stored) {
  ArrayRef<int64_t> shape = stored.getType().getShape();
  auto order =
      llvm::to_vector(llvm::reverse(llvm::seq(stored.getType().getRank())));
  HostTensor result(stored.getType());
  int64_t next = 0;
  Layout::dense(Shape(shape.begin(), shape.end()), order)
      .forEachOffset(
          [&](int64_t offset) { result.copy(next++, stored, offset); });
  return result;
}

llvm::Expected<HostTensor> paddle::readNpy(MLIRContext *context,
                                           StringRef path) {
  llvm::Expected<MappedFile> file = mapFile(path);
  if (!file)
    return file.takeError();
  auto refuse = [&](const Twine &why) {
    return llvm::createStringError("'" + path + "' " + why);
  };

  llvm::DataExtractor bytes((*file)->getBuffer(), /*IsLittleEndian=*/true, 8);
  uint64_t offset = 0;
  if (bytes.size() == 0)
    return refuse("is empty");
  if (bytes.getData().starts_with("PK\3\4"))
    return refuse("is an archive such as .npz: save one array with numpy.save");
  if (bytes.getBytes(&offset, magic.size()) != magic)
    return refuse("is not a .npy file");
  bool isVersion1 = bytes.getU16(&offset) == 1;
  uint64_t length = isVersion1 ? bytes.getU16(&offset) : bytes.getU32(&offset);
  StringRef header = bytes.getBytes(&offset, length);

  SmallVector<StringRef> descr, dims;
  if (!llvm::Regex("'shape': *\\(([0-9, ]*)\\)").match(header, &dims))
    return refuse("has a truncated or damaged header");
  Type type;
  if (llvm::Regex("'descr': *'[<|=]([a-z])([0-9])'").match(header, &descr))
    type = getDtype(context, descr[1][0], descr[2][0] - '0');
  if (!type)
    return refuse("does not hold little-endian floats, integers or bools");
  SmallVector<int64_t> shape;
  for (StringRef size : llvm::split(dims[1], ','))
    if (!size.trim().empty() &&
        size.trim().getAsInteger(10, shape.emplace_back()))
      return refuse("has a damaged shape");
  if (std::string excess = findShapeExcess(shape, type); !excess.empty())
    return refuse("has " + excess);

  StringRef data = (*file)->getBuffer().drop_front(offset);
  if (getByteSize(shape, type) != data.size())
    return refuse("is truncated or damaged: it holds " + Twine(data.size()) +
                  " bytes of data, which does not fit its shape " +
                  describeShape(shape));
  HostTensor tensor(RankedTensorType::get(shape, type),
                    ArrayRef(data.data(), data.size()), *file);
  return llvm::Regex("'fortran_order': *True").match(header)
             ? fromColumnMajor(tensor)
             : tensor;
}

llvm::Error paddle::writeNpy(const HostTensor &tensor, StringRef path) {
  Type type = tensor.getType().getElementType();
  if (type.isBF16())
    return llvm::createStringError("cannot write '" + path +
                                   "': NumPy has no bfloat16");
  std::string header = "{'descr': '<" + getDtypeName(type).substr(0, 1) +
                       std::to_string(getByteWidth(type)) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : tensor.getType().getShape())
    header += std::to_string(size) + ", ";
  header += ")}";
  // The format wants the data to start on a multiple of 64 bytes.
  size_t prefix = magic.size() + 4;
  header.resize(llvm::alignTo(prefix + header.size() + 1, 64) - prefix - 1,
                ' ');
  header += '\n';

  return writeFile(path, [&](raw_ostream &os) {
    os << magic;
    llvm::support::endian::Writer(os, llvm::endianness::little)
        .write(ArrayRef<uint16_t>{1, static_cast<uint16_t>(header.size())});
    os << header;
    for (int64_t i = 0, copies = tensor.isSplat() ? tensor.size() : 1;
         i < copies; ++i)
      os.write(tensor.getBytes().data(), tensor.getBytes().size());
    return llvm::Error::success();
  });
}
