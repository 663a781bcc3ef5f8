// Learning-rate schedules. A call gives the f32 rate at each step of a tensor.

#ifndef DYGRAPH_SCHEDULE_TD
#define DYGRAPH_SCHEDULE_TD

include "Dygraph/Base.td"

class Dygraph_ScheduleOp<string mnemonic, string className, dag args>
    : Dygraph_ConstructorOp<mnemonic, className, args, "paddle.optimizer.lr">;

defvar Decay = (ins Double:$learning_rate, Double:$gamma);
def Dygraph_ExponentialDecayOp : Dygraph_ScheduleOp<"exponential_decay", "ExponentialDecay", Decay>;
def Dygraph_InverseTimeDecayOp : Dygraph_ScheduleOp<"inverse_time_decay", "InverseTimeDecay", Decay>;
def Dygraph_NaturalExpDecayOp : Dygraph_ScheduleOp<"natural_exp_decay", "NaturalExpDecay", Decay>;
def Dygraph_CosineAnnealingDecayOp : Dygraph_ScheduleOp<"cosine_annealing_decay", "CosineAnnealingDecay",
    (ins Double:$learning_rate, Int:$T_max, Default<Double, "0.0">:$eta_min)>;
def Dygraph_NoamDecayOp : Dygraph_ScheduleOp<"noam_decay", "NoamDecay",
    (ins Int:$d_model, Int:$warmup_steps, Default<Double, "1.0">:$learning_rate)>;
def Dygraph_PiecewiseDecayOp : Dygraph_ScheduleOp<"piecewise_decay", "PiecewiseDecay",
    (ins Ints:$boundaries, Doubles:$values)>;
def Dygraph_PolynomialDecayOp : Dygraph_ScheduleOp<"polynomial_decay", "PolynomialDecay",
    (ins Double:$learning_rate, Int:$decay_steps, Default<Double, "0.0001">:$end_lr,
         Default<Double, "1.0">:$power, DefaultFlag<"false">:$cycle)>;

#endif // DYGRAPH_SCHEDULE_TD
