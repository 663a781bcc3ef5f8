// RUN: paddle-opt %s --remove-default-attrs | FileCheck %s

// CHECK-LABEL: @equal_values_collapse
// CHECK-NEXT: {in_channels = 3 : i64, kernel_size = 7 : i64, out_channels = 64 : i64, padding = 3 : i64, stride = 2 : i64} :
func.func @equal_values_collapse(%w: tensor<64x3x7x7xf32>) -> !dygraph.layer {
  %conv = dygraph.conv2d %w {in_channels = 3, out_channels = 64, kernel_size = [7, 7], stride = [2, 2], padding = [3, 3, 3, 3],
                             dilation = [1, 1], groups = 1, data_format = "NCHW"} : (tensor<64x3x7x7xf32>) -> !dygraph.layer
  return %conv : !dygraph.layer
}

// CHECK-LABEL: @other_lists_stay
// CHECK-NEXT: {kernel_size = [2, 3], stride = 1 : i64} :
// CHECK-NEXT: {normalized_shape = [4, 4]} :
func.func @other_lists_stay(%w: tensor<16xf32>) -> (!dygraph.layer, !dygraph.layer) {
  // A pool's default stride is its kernel's size, not 1.
  %pool = dygraph.max_pool2d {kernel_size = [2, 3], stride = [1, 1]} : !dygraph.layer
  %norm = dygraph.layer_norm %w, %w {normalized_shape = [4, 4]} : (tensor<16xf32>, tensor<16xf32>) -> !dygraph.layer
  return %pool, %norm : !dygraph.layer, !dygraph.layer
}
