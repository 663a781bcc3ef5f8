// The subcommands and flags of paddle-mlir.

#ifndef PADDLE_MLIR_TOOLS_COMMANDLINE_H
#define PADDLE_MLIR_TOOLS_COMMANDLINE_H

#include "../EngineFlags.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::paddle {
namespace cl = llvm::cl;

struct CommandLine {
  /// For one subcommand, or for the tool if `command` names none.
  void printHelp(StringRef command);

  cl::OptionCategory category{"Options"}, patternCategory{"Patterns"},
      compilerCategory{"Code generation"};
  cl::cat ours{category}, forPatterns{patternCategory},
      forCompiler{compilerCategory};
  cl::SubCommand info{
      "info",
      "Show a model's inputs, outputs and ops, and all that is unsupported"};
  cl::SubCommand convert{"convert", "Optimize a model and write it out"};
  cl::SubCommand run{"run", "Compile a model and run it once"};
  cl::SubCommand bench{"bench", "Compile a model and time it"};
  cl::SubCommand compile{"compile",
                         "Compile a model to a library with a C header"};
  cl::SubCommand compare{
      "compare",
      "Find the first tensor in which two models differ, and time both"};
  cl::SubCommand pattern{
      "pattern",
      "Print a pattern that matches a part of a model, to start from"};
  cl::SubCommand checkPatterns{
      "check-patterns", "Try to refute patterns, on graphs made from them"};
  cl::SubCommandGroup allGroup{&info,    &convert, &run,    &bench,
                               &compile, &compare, &pattern},
      rewritingGroup{&info, &convert, &run, &bench, &compile},
      runningGroup{&run, &bench},
      feedingGroup{&convert, &run, &bench, &compare},
      cuttingGroup{&info, &convert, &run, &bench, &compile, &pattern};
  cl::sub all{allGroup}, rewriting{rewritingGroup}, running{runningGroup},
      feeding{feedingGroup}, cutting{cuttingGroup};

  cl::opt<std::string> model{cl::Positional, cl::Required, cl::desc("MODEL"),
                             all, ours};
  cl::opt<std::string> otherModel{cl::Positional, cl::Required,
                                  cl::desc("OTHER"), cl::sub(compare), ours};
  cl::list<std::string> from{
      "from", cl::desc("Cut the model: make this tensor an input"),
      cl::value_desc("TENSOR"), cutting, ours};
  cl::list<std::string> to{
      "to",
      cl::desc(
          "Cut the model: make this tensor an output, in place of its own"),
      cl::value_desc("TENSOR"), cutting, ours};
  cl::opt<bool> python{"python", cl::desc("Print Python, and not PDLL"),
                       cl::sub(pattern), ours};
  cl::opt<std::string> params{"params",
                              cl::desc("A Paddle model's weights file"),
                              cl::value_desc("FILE"), all, ours};
  cl::list<std::string> shapes{
      "shape", cl::desc("Fix an input's shape, as x=1x3x640x640"),
      cl::value_desc("NAME=SHAPE"), all, ours};
  cl::list<std::string> dims{
      "dim", cl::desc("Fix a named size on every input, as batch=1"),
      cl::value_desc("NAME=SIZE"), all, ours};
  cl::list<std::string> constants{
      "constant", cl::desc("Replace an input with the array in a file"),
      cl::value_desc("NAME=FILE.npy"), all, ours};
  cl::opt<int> threads{"threads",
                       cl::desc("Threads to run on; 1 by default"),
                       cl::value_desc("N"),
                       cl::init(1),
                       all,
                       ours};
  cl::opt<std::string> cpu{
      "cpu", cl::desc("The processors to compile for, as x86-64-v3,x86-64-v4"),
      cl::value_desc("NAME"), all, forCompiler};
  cl::opt<bool> plain{"O0", cl::desc("Fuse nothing, and use plain loops"), all,
                      ours};
  cl::opt<bool> noWinograd{
      "no-winograd",
      cl::desc("Take the direct sum in convolutions: slower, more exact"), all,
      forCompiler};
  cl::opt<std::string> precision{
      "precision",
      cl::desc("f32, or bf16 to let products round their operands"),
      cl::value_desc("NAME"),
      cl::init("f32"),
      all,
      forCompiler};
  cl::list<std::string> state{
      "state",
      cl::desc("An input, and the output that feeds it on the next run"),
      cl::value_desc("IN=OUT"), all, forCompiler};
  cl::list<std::string> patterns{
      "patterns", cl::desc("Apply the patterns of a .pdll, .pdl or .py file"),
      cl::value_desc("FILE"), rewriting, forPatterns};
  cl::list<std::string> plugins{
      "load-pass-plugin",
      cl::desc("Load a plugin, for the natives that it registers"),
      cl::value_desc("FILE"),
      rewriting,
      cl::sub(checkPatterns),
      forPatterns};
  EngineFlags engine{rewriting, forPatterns};
  cl::list<std::string> checkedFiles{cl::Positional, cl::desc("FILE..."),
                                     cl::sub(checkPatterns), ours};
  cl::opt<bool> checkStrictly{
      "strict",
      cl::desc("Also fail on what stays unchecked, or differs only for a NaN "
               "or an infinity"),
      cl::sub(checkPatterns), ours};
  cl::opt<unsigned> seed{"seed",
                         cl::desc("The series of random numbers to draw"),
                         cl::value_desc("N"),
                         cl::sub(checkPatterns),
                         running,
                         ours};
  cl::opt<bool> json{"json", cl::desc("Print JSON"), cl::sub(info), ours};
  cl::opt<std::string> graph{
      "graph", cl::desc("Draw the graph as .svg, through Graphviz, or as .dot"),
      cl::value_desc("FILE"), cl::sub(info), ours};
  cl::opt<bool> wholeGraph{
      "whole-graph", cl::desc("Draw every op of a large graph, and fold none"),
      cl::sub(info), ours};
  cl::opt<std::string> outputFile{
      "o",
      cl::desc("The file to write, in the format of its extension"),
      cl::value_desc("FILE"),
      cl::Required,
      cl::sub(convert),
      cl::sub(compile),
      ours};
  cl::opt<int64_t> opset{"opset", cl::desc("The opset of an .onnx file"),
                         cl::value_desc("N"), cl::sub(convert), ours};
  cl::opt<bool> externalData{
      "external-data", cl::desc("Write an .onnx file's weights beside it"),
      cl::sub(convert), ours};
  cl::opt<bool> check{
      "check",
      cl::desc("Run the source and the written model, and fail if they differ"),
      cl::sub(convert), ours};
  cl::opt<std::string> outputFolder{"o",
                                    cl::desc("Write one .npy per output here"),
                                    cl::value_desc("DIR"), cl::sub(run), ours};
  cl::list<std::string> inputs{"input", cl::desc("Read an input, as x=x.npy"),
                               cl::value_desc("NAME=FILE"), feeding, ours};
  cl::opt<bool> randomInputs{
      "random-inputs",
      cl::desc("Fill the other inputs with seeded random values"), running,
      ours};
  cl::opt<bool> profile{"profile", cl::desc("Show the time of each kernel"),
                        cl::sub(bench), ours};
  cl::opt<std::string> trace{
      "trace", cl::desc("Write the kernels of one run as a Chrome trace"),
      cl::value_desc("FILE.json"), cl::sub(bench), ours};
  cl::opt<double> seconds{
      "seconds",           cl::desc("How long to measure; 2 by default"),
      cl::value_desc("S"), cl::init(2),
      cl::sub(bench),      ours};
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TOOLS_COMMANDLINE_H
