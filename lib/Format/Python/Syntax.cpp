#include "Syntax.h"
#include "../EqualWeights.h"
#include "paddle-mlir/Format/Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/JSON.h"

#include <charconv>

using namespace mlir;
using namespace mlir::paddle;

std::string python::quote(StringRef text) {
  std::wstring characters;
  llvm::ConvertUTF8toWide(llvm::json::isUTF8(text) ? text.str()
                                                   : llvm::json::fixUTF8(text),
                          characters);
  std::string literal = "\"";
  for (wchar_t c : characters) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\')
      literal += static_cast<char>(c);
    else
      literal += (c > 0xFFFF ? "\\U" : "\\u") +
                 llvm::utohexstr(c, /*LowerCase=*/true, c > 0xFFFF ? 8 : 4);
  }
  return literal + "\"";
}

std::string python::spell(Number value, Type type) {
  if (type.isInteger(1))
    return value.integer ? "True" : "False";
  if (type.isInteger())
    return type.isUnsignedInteger()
               ? std::to_string(static_cast<uint64_t>(value.integer))
               : std::to_string(value.integer);
  std::array<char, 32> buffer{};
  char *end = type.isF64()
                  ? std::to_chars(buffer.begin(), buffer.end(), value.real).ptr
                  : std::to_chars(buffer.begin(), buffer.end(),
                                  static_cast<float>(value.real))
                        .ptr;
  std::string text(buffer.begin(), end);
  if (!std::isfinite(value.real))
    return "float(\"" + text + "\")";
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string python::spell(ArrayRef<int64_t> values) {
  return "[" +
         llvm::join(
             llvm::map_range(
                 values, [](int64_t value) { return std::to_string(value); }),
             ", ") +
         "]";
}

std::string python::spell(Attribute attribute) {
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute))
    return spell({.integer = integer.getValue().getSExtValue()},
                 integer.getType());
  if (auto real = dyn_cast_if_present<FloatAttr>(attribute))
    return spell({.real = real.getValueAsDouble()}, real.getType());
  if (auto text = dyn_cast_if_present<StringAttr>(attribute))
    return quote(text);
  if (auto type = dyn_cast_if_present<TypeAttr>(attribute))
    return quote(getDtypeName(type.getValue()));
  auto list = dyn_cast_if_present<ArrayAttr>(attribute);
  return list ? "[" +
                    llvm::join(
                        llvm::map_range(
                            list, [](Attribute item) { return spell(item); }),
                        ", ") +
                    "]"
              : "None";
}

static bool isReserved(StringRef name) {
  constexpr StringLiteral words =
      "False None True and as assert async await break class continue def del "
      "elif else except finally for from global if import in is lambda "
      "nonlocal not or pass raise return try while with yield "
      "F Model Path float int nn paddle self slice";
  return llvm::is_contained(llvm::split(words, ' '), name);
}

std::string python::Names::claim(StringRef wish) {
  std::string name = wish.str();
  for (char &c : name)
    c = llvm::isAlnum(c) ? c : '_';
  // Helper functions begin with an underscore, and a class mangles two.
  if (name.empty() || !llvm::isAlpha(name.front()))
    name = (name.starts_with('_') ? "x" : "x_") + name;
  if (isReserved(name))
    name += '_';
  return taken.insert(name).second ? name : next(name);
}

std::string python::Names::next(StringRef stem) {
  std::string name;
  do
    name = (stem + "_" + Twine(counts[stem]++)).str();
  while (!taken.insert(name).second);
  return name;
}

void python::writeStateDict(
    raw_ostream &stream, ArrayRef<std::pair<std::string, HostTensor>> tensors) {
  llvm::support::endian::Writer writer(stream, llvm::endianness::little);
  auto writeText = [&](StringRef text) {
    stream << 'X';
    writer.write(static_cast<uint32_t>(text.size()));
    stream << text;
  };
  // Protocol 4, and an empty dict.
  stream << "\x80\x04}";
  EqualWeights<uint32_t> firstPositions;
  for (auto [position, entry] : llvm::enumerate(tensors)) {
    const auto &[name, tensor] = entry;
    writeText(name);
    // dict[name] = memo[first]
    if (uint32_t first = firstPositions.findOrAdd(tensor, position);
        first != position) {
      stream << 'g' << first << "\ns";
      continue;
    }
    // dict[name] = memo[position] = numpy.ndarray(shape, dtype, bytes)
    stream << "cnumpy\nndarray\n((";
    for (int64_t size : tensor.getType().getShape())
      stream << 'I' << size << '\n';
    stream << 't';
    writeText(getDtypeName(tensor.getType().getElementType()));
    size_t copies = tensor.isSplat() ? tensor.size() : 1;
    stream << '\x8e';
    writer.write(static_cast<uint64_t>(copies * tensor.getBytes().size()));
    for (size_t i = 0; i < copies; ++i)
      stream.write(tensor.getBytes().data(), tensor.getBytes().size());
    stream << "tRp" << position << "\ns";
  }
  stream << '.';
}
