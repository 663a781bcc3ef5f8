// Layers that keep their input's shape.

#ifndef DYGRAPH_ACTIVATION_TD
#define DYGRAPH_ACTIVATION_TD

include "Dygraph/Base.td"

def Dygraph_ReLUOp : Dygraph_ConstructorOp<"relu", "ReLU">;
def Dygraph_ReLU6Op : Dygraph_ConstructorOp<"relu6", "ReLU6">;
def Dygraph_SigmoidOp : Dygraph_ConstructorOp<"sigmoid", "Sigmoid">;
def Dygraph_TanhOp : Dygraph_ConstructorOp<"tanh", "Tanh">;
def Dygraph_SiluOp : Dygraph_ConstructorOp<"silu", "Silu">;
def Dygraph_MishOp : Dygraph_ConstructorOp<"mish", "Mish">;
def Dygraph_HardswishOp : Dygraph_ConstructorOp<"hardswish", "Hardswish">;
def Dygraph_HardsigmoidOp : Dygraph_ConstructorOp<"hardsigmoid", "Hardsigmoid">;
def Dygraph_HardtanhOp : Dygraph_ConstructorOp<"hardtanh", "Hardtanh",
    (ins Default<Double, "-1.0">:$min, Default<Double, "1.0">:$max)>;
def Dygraph_GELUOp : Dygraph_ConstructorOp<"gelu", "GELU", (ins DefaultFlag<"false">:$approximate)>;
def Dygraph_LeakyReLUOp : Dygraph_ConstructorOp<"leaky_relu", "LeakyReLU",
    (ins Default<Double, "0.01">:$negative_slope)>;
def Dygraph_ELUOp : Dygraph_ConstructorOp<"elu", "ELU", (ins Default<Double, "1.0">:$alpha)>;
def Dygraph_SoftplusOp : Dygraph_ConstructorOp<"softplus", "Softplus",
    (ins Default<Double, "1.0">:$beta, Default<Double, "20.0">:$threshold)>;
def Dygraph_PReLUOp : Dygraph_ConstructorOp<"prelu", "PReLU",
    (ins AnyRankedTensor:$_weight, Default<Int, "1">:$num_parameters, DefaultFormat<"NCHW", "NHWC">:$data_format)>;
def Dygraph_SoftmaxOp : Dygraph_ConstructorOp<"softmax", "Softmax", (ins Default<Int, "-1">:$axis)>;
def Dygraph_LogSoftmaxOp : Dygraph_ConstructorOp<"log_softmax", "LogSoftmax", (ins Default<Int, "-1">:$axis)>;
def Dygraph_DropoutOp : Dygraph_ConstructorOp<"dropout", "Dropout",
    (ins Default<Double, "0.5">:$p,
         DefaultString<OneOf<["upscale_in_train", "downscale_in_infer"]>, "upscale_in_train">:$mode)>;

#endif // DYGRAPH_ACTIVATION_TD
