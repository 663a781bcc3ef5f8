#ifndef RT_OPS_TD
#define RT_OPS_TD

include "Rt/Base.td"

def Rt_InputOp : Rt_Op<"input", "The address of an input of the model", [Pure]> {
  let arguments = (ins Rt_Position:$position);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "$position attr-dict";
}

def Rt_InputSizeOp : Rt_Op<"input_size", "A size of an input of the model", [Pure]> {
  let arguments = (ins Rt_Position:$position, Rt_Position:$axis);
  let results = (outs I64:$size);
  let assemblyFormat = "$position `axis` $axis attr-dict";
}

def Rt_WeightsOp : Rt_Op<"weights", "The address of some of the packed weights", [Pure]> {
  let description = "`offset` counts bytes in the module's `paddle.weights`, and `contents` says what lies there.";
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$offset, TypeAttrOf<AnyStaticShapeTensor>:$contents);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "`at` $offset `of` $contents attr-dict";
}

def Rt_AllocOp : Rt_Op<"alloc", "A reference to a new buffer"> {
  let description = "It lies in the run's arena, or with `output` in memory that the caller will own.";
  let arguments = (ins Variadic<I64>:$sizes, Rt_ElementType:$element, UnitAttr:$output);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "`[` $sizes `]` `of` $element attr-dict";
}

def Rt_ExtendOp : Rt_Op<"extend", "A reference to a larger buffer that begins with the bytes of another"> {
  let description = "It is the same memory if that has room which no other reference sees. Else the room grows by a factor.";
  let arguments = (ins Rt_Address:$head, I64:$bytes, Variadic<I64>:$sizes, Rt_ElementType:$element);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "$head `keeping` $bytes `to` `[` $sizes `]` `of` $element attr-dict";
}

def Rt_JournalOp : Rt_Op<"journal", "Room to note `count` elements of a state before they are overwritten"> {
  let description = "An entry is two i64: the element's offset and its bytes. A run that fails puts them back.";
  let arguments = (ins Rt_Address:$state, I64:$count, Rt_ElementType:$element);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "$count `of` $element `in` $state attr-dict";
}

def Rt_RetainOp : Rt_Op<"retain", "Another reference to a buffer, for a branch or loop to take over"> {
  let arguments = (ins Rt_Address:$buffer);
  let results = (outs Rt_Address:$address);
  let assemblyFormat = "$buffer attr-dict";
}

def Rt_ReleaseOp : Rt_Op<"release", "Gives up a reference, and with the last one the buffer"> {
  let arguments = (ins Rt_Address:$buffer);
  let assemblyFormat = "$buffer attr-dict";
}

def Rt_LoadOp : Rt_Op<"load", "Reads a size or a condition out of a tensor"> {
  let description = "It gives 0 after a failure, which thus ends every loop.";
  let arguments = (ins Rt_Address:$address, TypeAttrOf<AnyTypeOf<[I1, I32, I64]>>:$element);
  let results = (outs I64:$value);
  let assemblyFormat = "$address `of` $element attr-dict";
}

def Rt_DrawOp : Rt_Op<"draw", "Stores the run's next 64 random bits"> {
  let arguments = (ins Rt_Address:$address, OptionalAttr<I64Attr>:$seed);
  let assemblyFormat = "$address attr-dict";
}

def Rt_CheckOp : Rt_Op<"check", "Fails the run unless `violation` is 0"> {
  let description = "The message begins with the op's location, and has `found` for {0} and `expected` for {1}.";
  let arguments = (ins I64:$violation, I64:$found, I64:$expected, StrAttr:$message);
  let assemblyFormat = "$violation `found` $found `expected` $expected $message attr-dict";
}

def Rt_LaunchOp : Rt_Op<"launch", "Shares out the tasks of a kernel among the threads",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = [{
    The kernel takes the first task, the one after the last, and then `inputs`.
    It returns 0, or else fails the run with the message `fault`. `work` counts
    operations: little work stays on one thread, and none is not launched.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, I64:$tasks, I64:$work,
      Variadic<AnyTypeOf<[Rt_Address, I64]>>:$inputs, OptionalAttr<StrAttr>:$fault);
  let assemblyFormat = "$kernel `(` ($inputs^ `:` type($inputs))? `)` `tasks` $tasks `work` $work attr-dict";
}

def Rt_OutputOp : Rt_Op<"output", "Hands a buffer to the caller, as the next output of the model"> {
  let arguments = (ins Rt_Address:$buffer, Variadic<I64>:$sizes);
  let assemblyFormat = "$buffer `[` $sizes `]` attr-dict";
}

#endif // RT_OPS_TD
