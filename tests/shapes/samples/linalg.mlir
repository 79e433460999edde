#a = affine_map<(m, n, k) -> (k, m)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
#trait = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
!out = tensor<2x3xi32>
func.func @unsigned(%a: tensor<4x2xi8>, %b: tensor<3x4xi8>, %c: !out) -> !out {
  %0 = linalg.generic #trait ins(%a, %b : tensor<4x2xi8>, tensor<3x4xi8>) outs(%c : !out) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %1 = arith.extui %x : i8 to i32
    %2 = arith.extsi %y : i8 to i32
    %3 = arith.muli %2, %1 : i32
    %4 = arith.addi %3, %sum : i32
    linalg.yield %4 : i32
  } -> !out
  return %0 : !out
}
func.func @largest(%a: tensor<4x2xi32>, %b: tensor<3x4xi32>, %c: !out) -> !out {
  %0 = linalg.generic #trait ins(%a, %b : tensor<4x2xi32>, tensor<3x4xi32>) outs(%c : !out) {
  ^bb0(%x: i32, %y: i32, %most: i32):
    %1 = arith.muli %x, %y : i32
    %2 = arith.maxsi %1, %most : i32
    linalg.yield %2 : i32
  } -> !out
  return %0 : !out
}
func.func @view(%a: memref<?x8xf32, strided<[32, 1], offset: ?>>, %b: memref<8x5xf32>, %c: memref<?x5xf32>) {
  %zero = arith.constant 0.000000e+00 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<?x5xf32>)
  linalg.matmul ins(%a, %b : memref<?x8xf32, strided<[32, 1], offset: ?>>, memref<8x5xf32>) outs(%c : memref<?x5xf32>)
  return
}
func.func @vector(%a: tensor<6x7xf16>, %x: tensor<7xf16>, %y: tensor<6xf32>) -> tensor<6xf32> {
  %0 = linalg.matvec ins(%a, %x : tensor<6x7xf16>, tensor<7xf16>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
func.func @wide(%a: tensor<2x2xi64>) -> tensor<2x2xi64> {
  %0 = linalg.matmul ins(%a, %a : tensor<2x2xi64>, tensor<2x2xi64>) outs(%a : tensor<2x2xi64>) -> tensor<2x2xi64>
  return %0 : tensor<2x2xi64>
}
