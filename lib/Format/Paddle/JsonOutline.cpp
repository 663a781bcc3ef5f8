#include "JsonOutline.h"
#include "paddle-mlir/Dialect/Limits.h"

using namespace mlir;
using namespace mlir::paddle;
namespace json = llvm::json;

static llvm::Error refuse(const Twine &why) {
  return llvm::createStringError("the file is truncated, or is not JSON: " +
                                 why);
}

llvm::Expected<json::Value> JsonOutline::parse(StringRef document, int depth) {
  text = document;
  std::string outline;
  size_t start = 0;
  int open = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size(); ++at) {
    char next = text[at];
    at += next == '\\';
    inString ^= next == '"';
    if (inString)
      continue;
    if ((next == '[' || next == '{') && open++ == depth)
      outline += text.slice(std::exchange(start, at), at);
    if (open > maxBracketDepth)
      return llvm::createStringError(describeDeepBrackets());
    if ((next == ']' || next == '}') && --open == depth) {
      outline += "[" + std::to_string(pieces.size()) + "]";
      pieces.push_back(text.slice(std::exchange(start, at + 1), at + 1));
      // So that a later error has its line.
      outline.append(pieces.back().count('\n'), '\n');
    }
  }
  if (open > depth)
    return refuse("it ends inside brackets");
  llvm::Expected<json::Value> value =
      json::parse(outline += text.substr(start));
  if (!value)
    return refuse(llvm::toString(value.takeError()));
  return value;
}

llvm::Expected<json::Value> JsonOutline::parsePiece(size_t index) const {
  StringRef piece = pieces[index];
  if (auto value = llvm::expectedToOptional(json::parse(piece)))
    return std::move(*value);
  // Again, with blanks before it, for the position in the whole text.
  std::string placed(text.begin(), piece.begin());
  std::ranges::replace_if(placed, [](char c) { return c != '\n'; }, ' ');
  return refuse(llvm::toString(json::parse(placed += piece).takeError()));
}
